#include "kernels/profile.h"

int profile_count_call(void) {
  static int calls;
  return ++calls;
}
