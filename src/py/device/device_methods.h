// Device's constructor and methods.
#pragma once

#include "py/base/common.h"

// Fills in the type, before it is readied.
void cw_py_device_complete_type(void);
