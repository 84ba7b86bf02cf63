add_library(runtime STATIC executor.c ../kernels/profile.c)
target_include_directories(runtime PUBLIC include)
target_link_libraries(runtime PUBLIC kernels)

add_executable(demo demo.c)
target_link_libraries(demo PRIVATE runtime)
