// init, is_available, devices and the other questions about the driver.
#pragma once

#include "py/base/common.h"

extern PyMethodDef cw_py_driver_functions[];
