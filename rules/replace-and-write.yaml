id: replace-and-write
category: waste
severity: error
summary: A header is built with string(REPLACE) and rewritten on every CMake run
explanation: >-
  string(REPLACE) is harmless, but the file(WRITE) that follows it does not compare. The header gets a new timestamp
  although its text is the same. The finding shows the chain from the read through each replacement to the write.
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
    set(SIZE 8)
    configure_file(config.h.in config.h @ONLY)
