// NumPy arrays as arguments. They are copied to the device, and back if they may be written.
#pragma once

#include "py/arguments/place.h"

// Only checks the array and notes it.
int cw_host_argument(const cw_place *place, PyObject *value);

// Once all arguments are known, gives each its memory on the device and makes that an operand.
// Unless the call is for a graph, it copies them there too.
int cw_host_arguments_place(cw_arguments *arguments);
// After the launch, brings their values back.
int cw_host_arguments_download(const cw_call *call);
// Appends a cw_host_operand for each that a graph's node has to copy.
int cw_host_arguments_list(const cw_call *call, cw_vector *operands);
