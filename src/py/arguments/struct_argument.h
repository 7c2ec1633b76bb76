// Structs, vectors, complex numbers and fixed arrays, from their parts.
#pragma once

#include "py/arguments/place.h"

int cw_struct_argument(const cw_place *place, PyObject *value);
