// Values that bring their own bytes: NumPy scalars, ctypes objects, and bytes themselves.
#pragma once

#include "py/arguments/place.h"

int cw_bytes_argument(const cw_place *place, PyObject *value);

// Whether it is bytes, a NumPy record, or a structure, a union or an array of ctypes.
bool cw_bytes_argument_is_struct(PyObject *value);
