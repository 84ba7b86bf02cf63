id: defeated-comparison
category: waste
severity: error
summary: A write-if-different is defeated by a removal, an append or a second writer
explanation: >-
  configure_file and its kin leave a file alone only when it already holds the new content. If the file was removed
  first, is appended to afterwards, or is also written with other content, the comparison fails on every run.
advice: >-
  do all the writes on a staging file, and copy that once if different
trigger: reconfigure
bad:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    file(APPEND ${CMAKE_BINARY_DIR}/config.h "#define EXTRA 1\n")
good:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h.tmp)
    file(APPEND ${CMAKE_BINARY_DIR}/config.h.tmp "#define EXTRA 1\n")
    configure_file(${CMAKE_BINARY_DIR}/config.h.tmp config.h COPYONLY)
