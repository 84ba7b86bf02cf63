#pragma once

#define LONGEST_NAME 32
