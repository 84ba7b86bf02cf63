id: ignored-implicit-depends
category: stale
severity: warning
summary: A custom command follows a header only through IMPLICIT_DEPENDS, which Ninja ignores
explanation: >-
  Only the Makefile generators scan the files of IMPLICIT_DEPENDS. Any other depends on those files alone, so an edit to
  a header that they include leaves the output as it was. A command with a DEPFILE is not reported. In a project that
  tests CMAKE_GENERATOR for Make or Ninja, and so may have allowed for this, it is a note.
advice: >-
  list the headers in DEPENDS, or have the command write a DEPFILE
trigger: input
bad:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h
      COMMAND ${CMAKE_C_COMPILER} -E -P ${CMAKE_SOURCE_DIR}/enums.h -o config.h
      DEPENDS enums.h IMPLICIT_DEPENDS C ${CMAKE_SOURCE_DIR}/enums.h)
    target_sources(app PRIVATE config.h)
  enums.h: &enums |
    #include "fixed.h"
    enum { SLOTS = SIZE };
    #undef SIZE
    enum { SIZE = SLOTS };
good:
  CMakeLists.txt: |
    add_custom_command(OUTPUT config.h
      COMMAND ${CMAKE_C_COMPILER} -E -P ${CMAKE_SOURCE_DIR}/enums.h -o config.h -MD -MF config.d -MT config.h
      DEPENDS enums.h DEPFILE config.d)
    target_sources(app PRIVATE config.h)
  enums.h: *enums
