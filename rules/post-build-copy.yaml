id: post-build-copy
category: stale
severity: warning
summary: A POST_BUILD step copies a checked-in file, and runs only when its target is linked
explanation: >-
  Under Ninja and Make, the POST_BUILD, PRE_LINK and PRE_BUILD steps of a program or library are part of its link. An
  edit to a file that they copy links nothing, so the copy stays as it was. The copy of a prebuilt binary or a
  debugger's helper is a note, and so is that of a header or source, which the target may include.
advice: >-
  copy the file in a custom target, or add it to the target's LINK_DEPENDS property
trigger: input
bad:
  CMakeLists.txt: |
    configure_file(load.h config.h COPYONLY)
    add_custom_command(TARGET app POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/size.txt ${CMAKE_BINARY_DIR}/size.txt)
  load.h: &load |
    #include <stdio.h>
    #define SIZE (fgetc(fopen("../out/size.txt", "r")) - '0')
good:
  CMakeLists.txt: |
    configure_file(load.h config.h COPYONLY)
    add_custom_target(app_files ALL
      COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/size.txt ${CMAKE_BINARY_DIR}/size.txt)
  load.h: *load
