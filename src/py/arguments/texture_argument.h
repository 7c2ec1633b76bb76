// Textures as arguments.
#pragma once

#include "py/arguments/place.h"

int cw_texture_argument(const cw_place *place, PyObject *value);
