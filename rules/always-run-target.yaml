id: always-run-target
category: waste
severity: error
summary: A custom target in the default build rewrites a build input on every build
explanation: >-
  The commands of a custom target run on every build. If they write a file without comparing, its readers are rebuilt
  every time, even when nothing was edited. So it is with a custom command that makes or depends on a SYMBOLIC file.
advice: >-
  write only if different, or use add_custom_command with OUTPUT and DEPENDS
trigger: noop
bad:
  CMakeLists.txt: |
    add_custom_target(header BYPRODUCTS config.h
      COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/fixed.h config.h)
    add_dependencies(app header)
good:
  CMakeLists.txt: |
    add_custom_target(header BYPRODUCTS config.h
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h)
    add_dependencies(app header)
