id: missing-dependency
category: stale
severity: warning
summary: A custom command does not depend on a file or script that it uses
explanation: >-
  The build tool knows only what DEPENDS lists. After an edit to any other input, the output stays as it was. The same
  holds for a generator that the project builds: naming it in COMMAND orders the build, but does not run the command
  again. Commands with a DEPFILE are not reported. A file that CMake rewrites on every run is a note if it is made from
  the command's dependencies, or only launches a known program.
advice: >-
  add it to DEPENDS
trigger: input
bad:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h
      COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt -o config.h
      DEPENDS generate.py VERBATIM)
    target_sources(app PRIVATE config.h)
good:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h
      COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt -o config.h
      DEPENDS generate.py size.txt VERBATIM)
    target_sources(app PRIVATE config.h)
