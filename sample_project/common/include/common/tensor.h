#pragma once
#include <stddef.h>

#include "common/features.h"

typedef struct {
  size_t size;
  void *data;
} Tensor;

Tensor tensor_new(size_t size, size_t item_size);
void tensor_free(Tensor *tensor);
