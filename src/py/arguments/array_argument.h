// Arrays on the device and bare addresses, for pointers and spans.
#pragma once

#include "py/arguments/place.h"

// An Array, a strided() view or a Mirror.
int cw_array_argument(const cw_place *place, PyObject *value);
// None or a ctypes.c_void_p.
int cw_address_argument(const cw_place *place, PyObject *value);

// The Array that the value is or stands for, or NULL.
cw_py_array *cw_array_argument_unwrap(PyObject *value);
// Raises unless a kernel that is launched here can use its memory.
int cw_array_argument_check_memory(const cw_place *place, cw_py_array *array);
// For a pointer, the caller has checked the strides.
int cw_array_argument_pack(const cw_place *place, cw_py_array *array);
