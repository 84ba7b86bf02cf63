id: replace-and-write
category: waste
severity: error
summary: A header is built with string(REPLACE) and rewritten on every CMake run
explanation: >-
  string(REPLACE) is harmless, but the file(WRITE) that follows it does not compare. The header gets a new timestamp
  although its text is the same. The finding shows the chain from the read through each replacement to the write.
  Where the replacements only fill in variables, configure_file(... @ONLY) does it all.
advice: >-
  write a staging file and copy it if different
trigger: reconfigure
bad:
  CMakeLists.txt: |
    file(READ config.h.in text)
    string(REPLACE "@SIZE@" "8" text "${text}")
    file(WRITE ${CMAKE_BINARY_DIR}/config.h "${text}")
good:
  CMakeLists.txt: |
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS config.h.in)
    file(READ config.h.in text)
    string(REPLACE "@SIZE@" "8" text "${text}")
    file(WRITE ${CMAKE_BINARY_DIR}/config.h.tmp "${text}")
    configure_file(${CMAKE_BINARY_DIR}/config.h.tmp config.h COPYONLY)
