id: missing-order
category: stale
severity: error
summary: A step reads what another makes, and does not wait for it
explanation: >-
  Reported by the audit, from a trace of file accesses. The build worked because the steps happened to run in the right
  order. With more jobs, another target or a slower machine, the reader finds no file, or an old one.
advice: >-
  make the reader depend on the file, or on the target that makes it
