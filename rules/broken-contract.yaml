id: broken-contract
category: contract
severity: error
summary: A change can rebuild more than a contract allows
explanation: >-
  Reported by the audit when a contract in .buildguard.yaml does not hold. The finding shows the path through the
  build graph from the file to the step.
advice: >-
  remove the dependency that the path shows, or widen the contract
