set(generator ${CMAKE_CURRENT_SOURCE_DIR}/codegen/generate.py)
set(operations ${CMAKE_CURRENT_SOURCE_DIR}/codegen/operations.txt)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator} ${operations})

execute_process(COMMAND ${PYTHON} ${generator} ${operations} --out-dir ${generated}
                RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The kernel generator failed")
endif()
file(GLOB kernel_sources ${generated}/*.c)

umbrella_header(math)
umbrella_header(shape)

add_library(kernels STATIC dispatch.c reduce.c reshape.c ${kernel_sources})
target_include_directories(kernels PUBLIC include PRIVATE ${generated} ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(kernels PUBLIC common)
