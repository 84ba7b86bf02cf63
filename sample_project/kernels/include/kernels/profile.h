#pragma once

int profile_count_call(void);
