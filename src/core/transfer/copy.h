// Copies among arrays: the choice of route.
#pragma once

#include "core/memory/view.h"

// The views have one shape and item size, and may overlap or lie in different contexts.
// The stream is in the context of either.
int cw_copy_view(const cw_view *dst, const cw_view *src, cw_stream *stream);
// For views of one shape. Does not block.
bool cw_view_is_same(const cw_view *a, const cw_view *b);
