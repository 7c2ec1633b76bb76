// The functions behind cudawrap.memory.
#pragma once

#include "py/base/common.h"

extern PyMethodDef cw_py_memory_functions[];
