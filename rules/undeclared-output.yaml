id: undeclared-output
category: stale
severity: warning
summary: A custom command or an external project writes a header or source that it does not declare
explanation: >-
  Ninja decides what to build before any command runs. It notices the change of an undeclared file only in the next
  build, so the program is one build behind. A source that also reads one of the step's declared files is not affected.
  A file that is checked in is a note, and so is one that an external project makes from a download.
advice: >-
  list the file in BYPRODUCTS, or in BUILD_BYPRODUCTS for ExternalProject_Add
trigger: input
bad:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.stamp
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h
      COMMAND ${CMAKE_COMMAND} -E touch config.stamp
      DEPENDS fixed.h)
    target_sources(app PRIVATE config.stamp)
good:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.stamp BYPRODUCTS config.h
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h
      COMMAND ${CMAKE_COMMAND} -E touch config.stamp
      DEPENDS fixed.h)
    target_sources(app PRIVATE config.stamp)
