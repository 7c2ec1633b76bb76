// Comparing the dtype of an argument with its parameter's type.
#pragma once

#include "py/arguments/place.h"

// For an array that goes to a pointer or a span. The dtype is native.
int cw_type_check_elements(const cw_place *place, PyObject *value, PyArray_Descr *dtype,
                           const cw_layout *layout);
// For a value of the right size. Its `type` is a native dtype or a class of ctypes.
int cw_type_check_value(const cw_place *place, PyObject *value, PyObject *type);
