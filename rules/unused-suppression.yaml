id: unused-suppression
category: input
severity: warning
summary: A suppression comment silences nothing
explanation: >-
  The comment names no rule, an unknown rule, or a rule that does not fire on its command. Left in place, it would
  hide a later fault.
advice: >-
  correct or remove the comment
