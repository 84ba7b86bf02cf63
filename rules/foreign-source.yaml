id: foreign-source
category: waste
severity: note
summary: A source lies in one module's folder and is compiled by another module
explanation: >-
  Reported by the audit. An edit in the first module's folder recompiles the second module, which surprises people and
  defeats contracts by folder.
advice: >-
  move the source to the module that compiles it, or link to the module that holds it
