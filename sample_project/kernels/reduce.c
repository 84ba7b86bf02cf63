#include "kernels/math.h"

float reduce_sum(const Tensor *tensor) {
  float sum = 0;
  for (size_t i = 0; i < tensor->size; i++) sum += ((float *)tensor->data)[i];
  return sum;
}
