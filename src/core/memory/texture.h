// Texture objects over arrays.
#pragma once

#include "core/memory/view.h"

typedef struct {
    CUarray_format format;
    unsigned channels;
    CUfilter_mode filter;
    CUaddress_mode address;
    bool normalized;
} cw_sampling;

// Launches count as reads of it, so it is destroyed only after them.
typedef struct {
    cw_resource resource;
    CUtexObject handle;
} cw_texture;

// The view has one or two axes of texels, and its allocation is held.
cw_texture *cw_texture_create(const cw_view *view, const cw_sampling *sampling);
