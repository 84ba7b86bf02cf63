id: missing-tool-dependency
category: stale
severity: warning
summary: A custom command runs a program of this project by its path, and does not depend on it
explanation: >-
  To CMake, a path in COMMAND is only text. add_dependencies() can have the program built first, but a new program does
  not run the command again, so the output stays as it was. For a program that COMMAND names as a target, see
  missing-dependency.
advice: >-
  add the program's target to DEPENDS
trigger: input
bad:
  CMakeLists.txt: |
    add_executable(emit emit.c)
    add_custom_command(OUTPUT config.h COMMAND ${CMAKE_BINARY_DIR}/emit > config.h)
    target_sources(app PRIVATE config.h)
    add_dependencies(app emit)
  emit.c: &emit |
    #include <stdio.h>
    int main(void) { return puts("#define SIZE 8") < 0; }
good:
  CMakeLists.txt: |
    add_executable(emit emit.c)
    add_custom_command(OUTPUT config.h COMMAND emit > config.h DEPENDS emit)
    target_sources(app PRIVATE config.h)
  emit.c: *emit
