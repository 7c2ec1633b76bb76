// What Array and Columns have in common, and working on records one leaf field at a time.
#pragma once

#include "py/array/columns.h"
#include "py/base/dtype.h"

// An Array or a Columns. It borrows everything from the object.
typedef struct {
    PyObject *object;
    const cw_layout *layout;
    PyArray_Descr *dtype;
    cw_py_array *first; // its context and writeability are those of all leaves
} cw_py_operand;

static inline bool cw_py_is_operand(const PyObject *object) {
    return cw_py_is_array(object) || cw_py_is_columns(object);
}

static inline cw_py_operand cw_py_operand_of(PyObject *object) {
    if (cw_py_is_array(object)) {
        cw_py_array *array = (cw_py_array *)object;
        return (cw_py_operand){object, &array->view.layout, array->dtype, array};
    }
    const cw_py_columns *columns = (cw_py_columns *)object;
    return (cw_py_operand){object, &columns->layout, columns->dtype,
                           cw_py_columns_leaf(columns, 0)};
}

// Appends the leaf's axes to the layout, whose own then lie in `shape` and `strides`.
int cw_py_leaf_layout(cw_layout *layout, const cw_leaf *leaf, int64_t shape[CW_MAX_DIMS],
                      int64_t strides[CW_MAX_DIMS]);
// The view of one leaf of an array of records.
cw_py_array *cw_py_leaf_view(const cw_py_array *records, const cw_leaf *leaf);

// Acts on the two as they are, unless one is a Columns; then on each pair of their leaves. Each is
// an Array, a Columns or a NumPy array, and their dtypes match.
typedef int (*cw_py_pair_action)(PyObject *a, PyObject *b, void *state);
int cw_py_for_leaves(PyObject *a, PyObject *b, cw_py_pair_action action, void *state);
