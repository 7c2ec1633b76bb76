// `with array.borrow() as address:`
#pragma once

#include "py/array/array.h"

extern PyTypeObject cw_py_borrow_type;

PyObject *cw_py_array_borrow(cw_py_array *array, PyObject *args, PyObject *kwargs);
