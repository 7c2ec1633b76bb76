// Columns: records stored as one array for each leaf field.
#pragma once

#include "py/array/array.h"

// Never changes once made.
typedef struct {
    PyObject_HEAD
    PyObject *leaves; // a tuple of at least one Array, all in one context
    PyArray_Descr *dtype;
    cw_layout layout; // the axes that all leaves begin with, in the first leaf's strides
    PyObject *weak_references;
} cw_py_columns;

extern PyTypeObject cw_py_columns_type;

static inline bool cw_py_is_columns(const PyObject *object) {
    return object->ob_type == &cw_py_columns_type;
}

static inline cw_py_array *cw_py_columns_leaf(const cw_py_columns *self, Py_ssize_t index) {
    return (cw_py_array *)PyTuple_GET_ITEM(self->leaves, index);
}

// Takes over the sequence of leaves, which may be NULL.
PyObject *cw_py_columns_new(PyObject *leaves, PyArray_Descr *dtype, int ndim);
int cw_py_columns_check_alive(const cw_py_columns *self);
