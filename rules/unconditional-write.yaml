id: unconditional-write
category: waste
severity: error
summary: A build input is written, touched, copied or renamed on every CMake run
explanation: >-
  file(WRITE), file(APPEND), file(TOUCH), file(RENAME), file(COPY_FILE) and cmake -E copy update the timestamp without
  looking at the old content. file(COPY) passes a fresh timestamp on. A write is not reported when a real guard keeps it
  from repeating: a comparison with the old content, a missing file or stamp, a newer input, or a cached flag or
  signature. It is a note if only commands read the file, and they compare what they make.
advice: >-
  write a staging file and copy it if different
trigger: reconfigure
bad:
  CMakeLists.txt: |
    file(WRITE ${CMAKE_BINARY_DIR}/config.h "#define SIZE 8\n")
good:
  CMakeLists.txt: |
    file(WRITE ${CMAKE_BINARY_DIR}/config.h.tmp "#define SIZE 8\n")
    configure_file(${CMAKE_BINARY_DIR}/config.h.tmp config.h COPYONLY)
