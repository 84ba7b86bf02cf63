id: volatile-value
category: waste
severity: error
summary: A time, date or random value reaches flags or a build input
explanation: >-
  The value is new on the next run, so the command or the file really changes, and no comparison or compiler cache
  helps. A time or a random value is an error, a date is a warning, and a year or a month is a note. A value that the
  cache keeps is not reported.
advice: >-
  keep the value in the cache, or confine it to one small source
trigger: reconfigure
bad:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    string(TIMESTAMP now "%H%M%S")
    target_compile_definitions(app PRIVATE BUILT="${now}")
good:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    string(TIMESTAMP now "%H%M%S")
    set(FIRST_CONFIGURED "${now}" CACHE STRING "")
    target_compile_definitions(app PRIVATE BUILT="${FIRST_CONFIGURED}")
