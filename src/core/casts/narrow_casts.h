// Loops between float or double and the narrow floats of the package ml_dtypes.
#pragma once

#include "core/casts/casts.h"

// The type is named as in that package. They give no loop for one that they don't know.
cw_cast cw_narrow_cast_to_float(const char *type);
cw_cast cw_narrow_cast_from(bool is_double, const char *type);
