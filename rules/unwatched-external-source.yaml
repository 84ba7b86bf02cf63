id: unwatched-external-source
category: stale
severity: warning
summary: An ExternalProject builds a folder of this project only once
explanation: >-
  The outer build knows nothing of an external project's sources. Once the build step has run, an edit to them is never
  compiled. Code that seems to come from elsewhere is a note: a submodule, a folder with a licence of its own, or one
  below the likes of third_party.
advice: >-
  add BUILD_ALWAYS ON, and list in BUILD_BYPRODUCTS the files that the outer build uses
trigger: input
bad:
  CMakeLists.txt: |
    include(ExternalProject)
    ExternalProject_Add(engine SOURCE_DIR ${CMAKE_SOURCE_DIR}/engine
      CONFIGURE_COMMAND "" INSTALL_COMMAND ""
      BUILD_COMMAND ${CMAKE_COMMAND} -E copy_if_different <SOURCE_DIR>/api.h ${CMAKE_BINARY_DIR}/config.h
      BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/config.h)
    add_dependencies(app engine)
  engine/api.h: &api |
    #define SIZE 8
good:
  CMakeLists.txt: |
    include(ExternalProject)
    ExternalProject_Add(engine SOURCE_DIR ${CMAKE_SOURCE_DIR}/engine BUILD_ALWAYS ON
      CONFIGURE_COMMAND "" INSTALL_COMMAND ""
      BUILD_COMMAND ${CMAKE_COMMAND} -E copy_if_different <SOURCE_DIR>/api.h ${CMAKE_BINARY_DIR}/config.h
      BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/config.h)
    add_dependencies(app engine)
  engine/api.h: *api
