id: commit-hash-spread
category: waste
severity: warning
summary: A commit hash or count reaches more sources than use it
explanation: >-
  In shared flags or a shared header, the hash makes every commit, rebase and branch switch recompile sources that
  never use it. The rule counts the sources that the value reaches and those that name its macro. A definition
  for single sources, as below, is enough for Ninja; Make still compiles their whole target, so `fix` uses a header.
advice: >-
  define the value only for the sources that use it
trigger: commit
bad:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
    target_sources(app PRIVATE version.c)
    target_compile_definitions(app PRIVATE COMMIT="${commit}")
  version.c: |
    const char *version = COMMIT;
good:
  CMakeLists.txt: |
    set(SIZE 8)
    configure_file(config.h.in config.h)
    execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
    target_sources(app PRIVATE version.c)
    set_property(SOURCE version.c APPEND PROPERTY COMPILE_DEFINITIONS COMMIT="${commit}")
  version.c: |
    const char *version = COMMIT;
