set(probe ${PROJECT_BINARY_DIR}/probes/restrict.c)
file(WRITE ${probe} "int main(void) { int x = 0; int *restrict p = &x; return *p; }\n")
try_compile(HAVE_RESTRICT ${PROJECT_BINARY_DIR}/probes ${probe})

execute_process(COMMAND uname -m OUTPUT_VARIABLE MACHINE OUTPUT_STRIP_TRAILING_WHITESPACE)

set(features ${PROJECT_BINARY_DIR}/include/common/features.h)
file(WRITE ${features}.tmp "#pragma once\n#define TT_MACHINE \"${MACHINE}\"\n")
if(HAVE_RESTRICT)
  file(APPEND ${features}.tmp "#define TT_RESTRICT restrict\n")
else()
  file(APPEND ${features}.tmp "#define TT_RESTRICT\n")
endif()
configure_file(${features}.tmp ${features} COPYONLY)
