// Copies and fills on the device, which in a capture become nodes with params.
#pragma once

#include "py/array/array.h"

// As cw_copy_view and cw_fill_view, but these raise.
// `src` is a view of `source`, or if that is NULL, of pool memory.
int cw_py_copy_view(cw_py_array *dst, const cw_view *src, const cw_py_array *source,
                    cw_stream *stream);
int cw_py_fill_view(cw_py_array *dst, void *item, cw_stream *stream);
