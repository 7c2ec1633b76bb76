// Other libraries' GPU arrays as arguments.
#pragma once

#include "py/arguments/place.h"

int cw_foreign_argument(const cw_place *place, PyObject *value);

// Gives CW_OTHER_KIND if the value is no GPU array. The arguments keep the Array.
int cw_foreign_argument_import(const cw_place *place, PyObject *value, cw_py_array **array);
// After the launch, makes their libraries' streams wait for it.
int cw_foreign_arguments_hand_back(const cw_call *call);
