id: missing-byproducts
category: stale
severity: warning
summary: A custom target in the default build writes a build input without BYPRODUCTS
explanation: >-
  Ninja decides what to build before any command runs. Unless the file is declared, Ninja notices its change only in
  the next build, so the program is one build behind.
advice: >-
  list the file in BYPRODUCTS
trigger: input
bad:
  CMakeLists.txt: |
    add_custom_target(header
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h)
    add_dependencies(app header)
good:
  CMakeLists.txt: |
    add_custom_target(header BYPRODUCTS config.h
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h)
    add_dependencies(app header)
