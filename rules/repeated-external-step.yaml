id: repeated-external-step
category: waste
severity: warning
summary: A FetchContent or ExternalProject step repeats and rewrites build inputs
explanation: >-
  The update step of a git dependency always runs, and so do the patch, build and install steps after it. BUILD_ALWAYS
  does the same. If one of those steps copies or patches without comparing, the files get new timestamps each time.
  On a branch, the update step also stashes and restores every patched file. Where the text shows no file that the
  steps rewrite, the finding is a note.
advice: >-
  pin the dependency to an archive, or make the repeated step leave unchanged files alone
trigger: noop
bad:
  CMakeLists.txt: |
    include(ExternalProject)
    ExternalProject_Add(dep SOURCE_DIR ${CMAKE_SOURCE_DIR} BUILD_ALWAYS ON
      CONFIGURE_COMMAND "" INSTALL_COMMAND ""
      BUILD_COMMAND ${CMAKE_COMMAND} -E copy <SOURCE_DIR>/fixed.h ${CMAKE_BINARY_DIR}/config.h
      BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/config.h)
    add_dependencies(app dep)
good:
  CMakeLists.txt: |
    include(ExternalProject)
    ExternalProject_Add(dep SOURCE_DIR ${CMAKE_SOURCE_DIR} BUILD_ALWAYS ON
      CONFIGURE_COMMAND "" INSTALL_COMMAND ""
      BUILD_COMMAND ${CMAKE_COMMAND} -E copy_if_different <SOURCE_DIR>/fixed.h ${CMAKE_BINARY_DIR}/config.h
      BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/config.h)
    add_dependencies(app dep)
