#include <stdio.h>

#include "kernels/math.h"
#include "runtime/executor.h"

int main(void) {
  Tensor input = tensor_new(4, sizeof(float)), squares = tensor_new(4, sizeof(float));
  for (size_t i = 0; i < input.size; i++) ((float *)input.data)[i] = (float)i;
  Status status = execute("mul_f32", &input, &input, &squares);
  printf("%s: %g\n", status_text(status), reduce_sum(&squares));
  tensor_free(&input);
  tensor_free(&squares);
  return status;
}
