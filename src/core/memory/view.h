// An array as the core sees it: a layout within an allocation. Nothing here blocks.
#pragma once

#include "core/base/layout.h"
#include "core/memory/allocation.h"

typedef struct {
    cw_allocation *allocation;
    size_t offset; // of the first element
    cw_layout layout;
} cw_view;

static inline cw_access cw_view_access(const cw_view *view, bool writes) {
    return cw_allocation_access(view->allocation,
                                cw_layout_span(&view->layout, view->offset, writes));
}

// The first element's address. That of pool memory holds only while it can't be spilled.
static inline CUdeviceptr cw_view_address(const cw_view *view) {
    return view->allocation->resource.address + view->offset;
}

// A number as aligned as that address is, wherever pool memory comes to lie.
static inline size_t cw_view_alignment(const cw_view *view) {
    return view->allocation->is_pooled ? view->offset : cw_view_address(view);
}

static inline bool cw_view_is_pinned(const cw_view *view) {
    return view->allocation->memory == CW_MEMORY_PINNED;
}
