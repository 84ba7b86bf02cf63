#include "common/tensor.h"

#include <stdlib.h>

Tensor tensor_new(size_t size, size_t item_size) {
  Tensor tensor = {size, calloc(size, item_size)};
  return tensor;
}

void tensor_free(Tensor *tensor) {
  free(tensor->data);
  tensor->data = NULL;
}
