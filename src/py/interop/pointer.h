// pointer_attributes and set_sync_memops.
#pragma once

#include "py/base/common.h"

extern PyMethodDef cw_py_pointer_functions[];
