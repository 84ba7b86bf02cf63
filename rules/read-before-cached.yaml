id: read-before-cached
category: waste
severity: warning
summary: A variable is read before it is cached, so the second CMake run differs from the first
explanation: >-
  On the first run the variable is still unset where it is read. From the second run on, the cache supplies it. So the
  second run changes flags or a generated file, and the first build was not the one that the author meant. So it is with
  an option that a block acts on and then forces to the opposite: the next run skips the block. Passing the variable
  with -D hides the fault.
advice: >-
  declare the option or cache entry before its first use
trigger: reconfigure
bad:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    if(WITH_CHECKS)
      target_compile_definitions(app PRIVATE CHECKS)
    endif()
    option(WITH_CHECKS "Extra checks" ON)
good:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    option(WITH_CHECKS "Extra checks" ON)
    if(WITH_CHECKS)
      target_compile_definitions(app PRIVATE CHECKS)
    endif()
