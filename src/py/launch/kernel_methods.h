// Kernel's attributes and methods.
#pragma once

#include "py/base/common.h"

// Fills in the type, before it is readied.
void cw_py_kernel_complete_type(void);
