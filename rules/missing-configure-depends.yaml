id: missing-configure-depends
category: stale
severity: warning
summary: A file is read into a build input at configure time, and CMake does not watch it
explanation: >-
  CMake runs again when a CMake file or a configure_file template changes, but not for files that file(READ),
  file(COPY) or execute_process use. After an edit to one of those, the build goes on with the old value. A script that
  matters only through what it prints is a note, and so is a read that happens only once.
advice: >-
  add it to the directory's CMAKE_CONFIGURE_DEPENDS property
trigger: input
bad:
  CMakeLists.txt: |
    file(STRINGS size.txt SIZE)
    configure_file(config.h.in config.h)
good:
  CMakeLists.txt: |
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS size.txt)
    file(STRINGS size.txt SIZE)
    configure_file(config.h.in config.h)
