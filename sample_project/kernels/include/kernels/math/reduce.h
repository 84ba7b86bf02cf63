#pragma once
#include "common/tensor.h"

float reduce_sum(const Tensor *tensor);
