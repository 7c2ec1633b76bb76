// Texture objects over arrays.
#pragma once

#include "core/base/layout.h"
#include "core/memory/allocation.h"

typedef struct {
    CUarray_format format;
    unsigned channels;
    CUfilter_mode filter;
    CUaddress_mode address;
    bool normalized;
} cw_sampling;

// The view has one or two axes of texels, and its allocation is held. The result's address is the
// handle, and launches count as reads of it, so it is destroyed only after them.
cw_allocation *cw_texture_create(const cw_view *view, const cw_sampling *sampling);
