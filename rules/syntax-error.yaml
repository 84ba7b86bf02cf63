id: syntax-error
category: input
severity: error
summary: A CMake file could not be read
explanation: >-
  The file does not parse, is not in an encoding that CMake reads, or is past a limit. It was left out, and the rest
  of the project was still analysed. The finding is an error if a project includes the file, and a warning otherwise,
  or a note if it holds no CMake command at all. Templates with placeholders are not reported.
advice: >-
  correct the file, or list it under `exclude` in .buildguard.yaml
