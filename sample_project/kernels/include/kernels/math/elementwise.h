#pragma once
#include "common/tensor.h"

typedef void (*Kernel)(const Tensor *left, const Tensor *right, Tensor *result);

Kernel kernel_find(const char *name);
