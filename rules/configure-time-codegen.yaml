id: configure-time-codegen
category: waste
severity: error
summary: A program under execute_process rewrites a build input on every CMake run
explanation: >-
  execute_process runs whenever CMake does, whether or not its inputs changed. A generator that opens its output for
  writing gives it a new timestamp, and everything that reads the file is built again. The rule follows named outputs,
  OUTPUT_FILE, shell redirects, output folders, in-place edits, and outputs that only a later glob shows. Where the
  program is unknown the finding is a warning, and where its script seems to compare before writing it is a note. It is
  also a note if only commands read the file, and they compare what they make.
advice: >-
  generate into a staging file and copy it if different, or move the generator to add_custom_command
trigger: reconfigure
bad:
  CMakeLists.txt: |
    execute_process(COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt
                    -o ${CMAKE_BINARY_DIR}/config.h)
good:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h
      COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt -o config.h
      DEPENDS generate.py size.txt VERBATIM)
    target_sources(app PRIVATE config.h)
