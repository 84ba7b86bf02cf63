# A small kernel library with rebuild faults put in on purpose. README.md lists them.
cmake_minimum_required(VERSION 3.16)
project(tinytensor VERSION 0.3.0 LANGUAGES C)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Features)
include(Umbrella)
find_program(PYTHON NAMES python3 python)

add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(runtime)

file(WRITE ${PROJECT_BINARY_DIR}/tinytensor.pc
     "Name: tinytensor\nDescription: Element-wise kernels\nVersion: ${PROJECT_VERSION}\nLibs: -lruntime -lkernels -lcommon\n")
install(FILES ${PROJECT_BINARY_DIR}/tinytensor.pc DESTINATION lib/pkgconfig)
