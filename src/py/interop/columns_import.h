// Columns.from_pointers.
#pragma once

#include "py/base/common.h"

PyObject *cw_py_columns_from_pointers(PyObject *type, PyObject *args, PyObject *kwargs);
