// The extents and strides that travel with an array to a span or an mdspan.
#pragma once

#include "py/arguments/place.h"

// Writes them to the span's bytes, and tells whether the layout is one that the span can describe.
bool cw_span_shape_store(const cw_parameter *span, const cw_layout *layout, bool writeable,
                         char *slot);
// The same, but raises if it is not.
int cw_span_shape_pack(const cw_place *place, PyObject *value, const cw_layout *layout,
                       bool writeable);
// For None.
int cw_span_shape_pack_empty(const cw_place *place);
