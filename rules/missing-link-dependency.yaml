id: missing-link-dependency
category: stale
severity: warning
summary: A link option names a linker script or version script that the link does not depend on
explanation: >-
  To CMake, a link option is only text. After an edit to a file that the option names, nothing is linked again. From
  3.27 on, CMake asks the linker what it has read, but not gold, or GNU ld before 2.41. So in a project that requires
  CMake 3.27 this is a note. It is also one for a script that CMake itself rewrites on every run.
advice: >-
  add the file's full path to the target's LINK_DEPENDS property, or to INTERFACE_LINK_DEPENDS of the library that
  passes the option on
trigger: input
bad:
  CMakeLists.txt: |
    configure_file(symbol.h config.h COPYONLY)
    target_link_options(app PRIVATE -T${CMAKE_SOURCE_DIR}/board.ld)
  symbol.h: &symbol |
    extern const int pages;
    #define SIZE pages
  board.ld: &script |
    SECTIONS { .board : ALIGN(4) { pages = .; LONG(8) } } INSERT AFTER .rodata;
good:
  CMakeLists.txt: |
    configure_file(symbol.h config.h COPYONLY)
    target_link_options(app PRIVATE -T${CMAKE_SOURCE_DIR}/board.ld)
    set_property(TARGET app APPEND PROPERTY LINK_DEPENDS ${CMAKE_SOURCE_DIR}/board.ld)
  symbol.h: *symbol
  board.ld: *script
