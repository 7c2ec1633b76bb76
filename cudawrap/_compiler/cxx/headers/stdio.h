#pragma once

#include "stddef.h"

#define EOF (-1)

typedef struct _IO_FILE FILE;

namespace std {
using ::FILE;
using ::printf;
} // namespace std
