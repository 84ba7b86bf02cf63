id: unwatched-commit
category: stale
severity: note
summary: The commit goes into the build, and a new commit does not update it
explanation: >-
  Reported by the audit, from a trace of file accesses. The program names the commit at which CMake or the step last
  ran. Many projects accept that, since the release build starts from nothing.
advice: >-
  if the name must be exact, write it into one source from a custom target that copies only what differs
