add_library(common STATIC tensor.c status.c)
target_include_directories(common PUBLIC include ${PROJECT_BINARY_DIR}/include)
