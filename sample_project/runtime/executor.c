#include "runtime/executor.h"

#include "kernels/math.h"
#include "kernels/profile.h"
#include "kernels/shape.h"

Status execute(const char *name, const Tensor *left, const Tensor *right, Tensor *result) {
  Kernel kernel = kernel_find(name);
  if (!kernel) return STATUS_NO_KERNEL;
  if (!same_shape(left, right) || !same_shape(left, result)) return STATUS_BAD_SHAPE;
  profile_count_call();
  kernel(left, right, result);
  return STATUS_OK;
}
