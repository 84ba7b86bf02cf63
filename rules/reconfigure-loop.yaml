id: reconfigure-loop
category: waste
severity: warning
summary: A step of every build rewrites a file that CMake watches, so every build runs CMake again
explanation: >-
  CMake runs again when a file that it includes, a configure_file template or a CMAKE_CONFIGURE_DEPENDS file is newer
  than the build system. If a custom target or a repeated external step writes such a file without comparing, each
  build starts with a CMake run, and rebuilds whatever reads the files that this run rewrites.
advice: >-
  write the file only if different, as `${CMAKE_COMMAND} -E copy_if_different` does
trigger: noop
bad:
  CMakeLists.txt: |
    configure_file(fixed.h config.in COPYONLY)
    configure_file(${CMAKE_BINARY_DIR}/config.in config.h)
    add_custom_target(refresh ALL COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/fixed.h config.in)
good:
  CMakeLists.txt: |
    configure_file(fixed.h config.in COPYONLY)
    configure_file(${CMAKE_BINARY_DIR}/config.in config.h)
    add_custom_target(refresh ALL
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.in)
