#include <string.h>

#include "kernels/math.h"
#include "runtime/bounds.h"

#define KERNEL(name) void name(const Tensor *, const Tensor *, Tensor *);
#include "table.inc"
#undef KERNEL

Kernel kernel_find(const char *wanted) {
#define KERNEL(name) \
  if (strncmp(wanted, #name, LONGEST_NAME) == 0) return name;
#include "table.inc"
  return NULL;
}
