id: measured-waste
category: waste
severity: error
summary: The audit measured needless build steps
explanation: >-
  Reported by the audit for a cause of waste that no other rule describes. The place is the innermost line of the
  project that rewrote the file or changed the command.
advice: >-
  make this line leave unchanged files and flags alone
