// Setting all of a view's elements to one value.
#pragma once

#include "core/memory/view.h"

int cw_fill_view(const cw_view *dst, const void *item, cw_stream *stream);
// The width, of 1, 2 or 4 bytes, of a value that repeats to make the item; 0 if there is none.
size_t cw_item_period(const unsigned char *item, size_t itemsize);
