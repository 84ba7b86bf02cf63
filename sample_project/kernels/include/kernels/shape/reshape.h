#pragma once
#include "common/tensor.h"

int same_shape(const Tensor *left, const Tensor *right);
