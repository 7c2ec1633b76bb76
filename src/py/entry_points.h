// In free-threaded Python, makes each function of a type or a table take the module's lock.
#pragma once

#include "py/base/common.h"

// Before the type is readied. They fail only if there are too many functions.
int cw_py_entry_points_lock_type(PyTypeObject *type);
int cw_py_entry_points_lock_functions(PyMethodDef *functions);
