// Columns and Textures as kernel arguments.
#pragma once

#include "py/arguments/arguments.h"
#include "py/arguments/signature.h"
#include "py/array/texture.h"

// The values with each Columns, and each Texture of one, replaced by its leaves; the arguments keep
// them. Raises unless there is one for each parameter.
PyObject *const *cw_arguments_spread(cw_arguments *arguments, const cw_signature *signature,
                                     PyObject *const *values, size_t count);
// Takes up two accesses. The texture is over an Array.
int cw_arguments_add_texture(cw_arguments *arguments, const cw_parameter *parameter,
                             cw_py_texture *texture, CUtexObject *slot);
