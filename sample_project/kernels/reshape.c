#include "kernels/shape.h"

int same_shape(const Tensor *left, const Tensor *right) { return left->size == right->size; }
