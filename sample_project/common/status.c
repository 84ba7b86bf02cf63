#include "common/status.h"

const char *status_text(Status status) {
  static const char *const texts[] = {"ok", "no such kernel", "shapes differ"};
  return texts[status];
}
