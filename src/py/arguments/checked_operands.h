// What a checked kernel's launch must know of each array, beyond what ordering needs.
#pragma once

#include "py/arguments/arguments.h"

// Takes over the path, which may be NULL.
// The array is NULL for None, and the slot is NULL if the address is not passed.
int cw_checked_operands_add(cw_arguments *arguments, PyObject *path, const cw_py_array *array,
                            bool writes, const void *slot);
