// `with pinned(ndarray):`
#pragma once

#include "py/base/common.h"

extern PyTypeObject cw_py_pinned_type;
extern PyMethodDef cw_py_pinned_functions[];
