// Moves between an array's view and a NumPy array whose shapes are known to match.
#pragma once

#include "py/array/array.h"
#include "py/array/transfer.h"

typedef enum {
    CW_UPLOAD,
    CW_DOWNLOAD,
    // Into a caller's array, whose records' padding may be the other fields of a wider record.
    CW_DOWNLOAD_FIELDS,
} cw_direction;

// The dtypes match too. Blocks, or with `transfer` adds parts to that, which must keep the host
// array alive.
int cw_py_move(const cw_view *device, PyArrayObject *host, cw_direction direction,
               cw_stream *stream, cw_py_transfer *transfer);
// For dtypes that cw_py_conversion_exists takes. Blocks.
CW_APART int cw_py_move_converting(const cw_py_array *array, PyArrayObject *host,
                                   cw_direction direction, cw_stream *stream);
