#pragma once
#include "common/status.h"
#include "common/tensor.h"

Status execute(const char *kernel, const Tensor *left, const Tensor *right, Tensor *result);
