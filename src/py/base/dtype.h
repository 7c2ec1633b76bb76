// Which NumPy dtypes go to the device, and what they are made of.
#pragma once

#include "core/base/layout.h"
#include "py/base/common.h"

// The dtype as the device holds it, in native byte order; or NULL with the reason it can't.
PyArray_Descr *cw_py_dtype_for_device(PyArray_Descr *dtype);
// Whether they are equal, byte order aside: 1, 0 or -1. `device` is native.
int cw_py_dtype_matches(PyArray_Descr *device, PyArray_Descr *host);
// The width of the groups of bytes to reverse in a dtype without fields, or 0 if it is native.
int cw_py_dtype_swap_width(PyArray_Descr *dtype);

// A dtype of that many bytes, which mean nothing.
PyArray_Descr *cw_py_dtype_opaque(size_t size);

// A field without fields of its own. Its axes are those of the subarrays around it.
typedef struct {
    PyArray_Descr *dtype;
    size_t offset;
    int ndim;
    int64_t shape[CW_MAX_DIMS], strides[CW_MAX_DIMS];
} cw_leaf;

// Visits the leaves depth first, in dtype order, until one gives something other than 0.
// A dtype without fields is its own leaf.
typedef int (*cw_leaf_visitor)(const cw_leaf *leaf, void *state);
CW_APART int cw_py_dtype_visit(PyArray_Descr *dtype, cw_leaf_visitor visit, void *state);
Py_ssize_t cw_py_dtype_count_leaves(PyArray_Descr *dtype);
// Whether a record has bytes that lie in none of its leaves: 1, 0 or -1. Subarrays of records,
// whose leaves interleave, are taken to.
int cw_py_dtype_has_gaps(PyArray_Descr *dtype);

// The leaf's numbers within one record.
static inline cw_layout cw_py_leaf_own_layout(const cw_leaf *leaf) {
    return (cw_layout){leaf->ndim, leaf->shape, leaf->strides,
                       (size_t)PyDataType_ELSIZE(leaf->dtype)};
}
