id: unread-dependency
category: waste
severity: note
summary: A custom command depends on a file that it never reads
explanation: >-
  Reported by the audit, from a trace of file accesses in an empty build folder. Each edit to the file runs the command
  for nothing, and with it all that uses its outputs. The command may read the file in another configuration.
  `buildguard audit --edit FILE` measures the cost.
advice: >-
  take the file out of DEPENDS
