// Array's attributes, and the table of its methods.
#pragma once

#include "py/base/common.h"

// Fills in the type, before it is readied.
void cw_py_array_complete_type(void);
