// Indexing a Columns.
#pragma once

#include "py/array/columns.h"

// The Columns or Array that a basic index or a field name selects, as cw_py_array_select does.
PyObject *cw_py_columns_select(cw_py_columns *self, PyObject *key, bool *is_element);
