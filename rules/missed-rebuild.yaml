id: missed-rebuild
category: stale
severity: error
summary: The audit saw a file used in a way that the build does not follow
explanation: >-
  Reported by the audit, from a trace of file accesses, for a missed rebuild that no other rule describes. A step or the
  configure read a file whose change does not run it again, or a step wrote a file that it does not declare. The place
  is the line that should have declared it.
advice: >-
  declare the file where the step or command is defined
