id: output-never-created
category: waste
severity: error
summary: A custom command never creates its OUTPUT, so it runs on every build
explanation: >-
  A command whose output is missing is never up to date. Often a stamp is not touched, or OUTPUT is relative to the
  build folder while the command writes into the source folder. Outputs marked SYMBOLIC are not reported.
advice: >-
  make OUTPUT name the file that the command writes
trigger: noop
bad:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h config.stamp
      COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/fixed.h config.h
      DEPENDS fixed.h)
    target_sources(app PRIVATE config.h config.stamp)
good:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h config.stamp
      COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/fixed.h config.h
      COMMAND ${CMAKE_COMMAND} -E touch config.stamp
      DEPENDS fixed.h)
    target_sources(app PRIVATE config.h config.stamp)
