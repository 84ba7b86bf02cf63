id: unwatched-glob
category: stale
severity: note
summary: Sources come from a glob without CONFIGURE_DEPENDS
explanation: >-
  A glob is evaluated when CMake runs, and a new file does not make CMake run. Until something else does, the file is
  left out of the build. Many projects accept that, since the check costs time in every build. So this is a note, unless
  `rules` in .buildguard.yaml raises it to a warning or an error.
advice: >-
  add CONFIGURE_DEPENDS after the variable's name (CMake 3.12), or list the sources
trigger: addition
bad:
  CMakeLists.txt: |
    configure_file(fixed.h config.h COPYONLY)
    file(GLOB plugins plugins/*.c)
    target_sources(app PRIVATE ${plugins})
  plugins/first.c: &plugin |
    int first;
  .buildguard.yaml: &settings |
    version: 1
    rules: {unwatched-glob: warning}
good:
  CMakeLists.txt: |
    configure_file(fixed.h config.h COPYONLY)
    file(GLOB plugins CONFIGURE_DEPENDS plugins/*.c)
    target_sources(app PRIVATE ${plugins})
  plugins/first.c: *plugin
  .buildguard.yaml: *settings
