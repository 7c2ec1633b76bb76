// Texture.
#pragma once

#include "core/memory/texture.h"
#include "py/base/common.h"

typedef struct {
    PyObject_HEAD
    PyObject *source; // an Array, which it holds, or a Columns
    // For an Array, the texture object. For a Columns, the list of its leaves' Textures.
    cw_texture *object;
    PyObject *parts;
} cw_py_texture;

extern PyTypeObject cw_py_texture_type;
