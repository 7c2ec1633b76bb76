// Where NumPy arguments must lie on the device, so that what overlaps on the host still does.
#pragma once

#include "py/arguments/place.h"

typedef struct cw_host_array cw_host_array;

// It owns nothing: the caller or the arguments keep its objects.
struct cw_host_array {
    cw_place place;
    PyArrayObject *given;
    PyArrayObject *copied; // the same with its axes in the order that they have on the device
    cw_span span;
    bool is_plain;  // dense and native, so the kernel could have used its bytes as they are
    bool is_shared; // the kernel gets its very memory
    cw_py_array *on_device;

    const cw_host_array *leader; // an earlier one whose copy it lies in, or NULL
    // If this leads plain arrays: where the last of them ends, and the bytes to leave before it.
    size_t group_end, padding;
};

// Sorts the call's arrays by address, adds the shared ones as operands, and gives the others their
// leaders. Raises if two can't overlap as they should.
int cw_host_overlap_resolve(cw_arguments *arguments);
