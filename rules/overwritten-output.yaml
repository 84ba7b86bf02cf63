id: overwritten-output
category: stale
severity: error
summary: CMake writes over a custom command's output
explanation: >-
  Each CMake run replaces the generated file with other content. The file is then newer than the command's inputs, so
  the command does not run, and the build uses the wrong file.
advice: >-
  let only the custom command write the file
trigger: overwrite
bad:
  CMakeLists.txt: |
    file(CONFIGURE OUTPUT config.h CONTENT "#define SIZE 0\n")
    add_custom_command(OUTPUT config.h
      COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt -o config.h
      DEPENDS generate.py size.txt VERBATIM)
    target_sources(app PRIVATE config.h)
good:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h
      COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt -o config.h
      DEPENDS generate.py size.txt VERBATIM)
    target_sources(app PRIVATE config.h)
