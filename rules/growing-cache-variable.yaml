id: growing-cache-variable
category: waste
severity: error
summary: A cache variable is appended to itself and grows on every CMake run
explanation: >-
  A forced cache entry that is built from its own value starts each run with what the last run added. In flags, that
  changes every command. An entry that is reset first, deduplicated or extended only after a check is not reported,
  and one that reaches no raw flags or build input is a note.
advice: >-
  append to a normal variable, or reset the entry first
trigger: reconfigure
bad:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -Wall" CACHE STRING "" FORCE)
good:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -Wall")
