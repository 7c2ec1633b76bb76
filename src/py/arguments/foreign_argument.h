// Other libraries' GPU arrays as kernel arguments.
#pragma once

#include "py/arguments/arguments.h"
#include "py/arguments/parameter.h"

// Imports the value for the length of the call, and lends the result. Gives 1 if it is no GPU
// array.
int cw_foreign_arguments_import(cw_arguments *arguments, const cw_parameter *parameter,
                                PyObject *value, cw_py_array **array);
// Makes the producers' streams wait for the launch.
CW_APART int cw_foreign_arguments_hand_back(cw_arguments *arguments);
