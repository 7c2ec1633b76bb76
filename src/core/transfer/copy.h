// Copies and fills among arrays.
#pragma once

#include "core/base/layout.h"

// The views have one shape and item size, and may overlap or lie in different contexts.
// The stream is in the context of either.
int cw_copy_view(const cw_view *dst, const cw_view *src, cw_stream *stream);
int cw_fill_view(const cw_view *dst, const void *item, cw_stream *stream);
// For views of one shape. Does not block.
bool cw_view_is_same(const cw_view *a, const cw_view *b);
// The width, of 1, 2 or 4 bytes, of a value that repeats to make the item; 0 if there is none.
size_t cw_item_period(const unsigned char *item, size_t itemsize);

// A C-ordered view of new device memory, shaped as `like`; the caller releases its allocation.
int cw_view_allocate_like(cw_view *view, int64_t strides[CW_MAX_DIMS], const cw_layout *like,
                          cw_stream *stream);
