#pragma once

typedef enum { STATUS_OK, STATUS_NO_KERNEL, STATUS_BAD_SHAPE } Status;

const char *status_text(Status status);
