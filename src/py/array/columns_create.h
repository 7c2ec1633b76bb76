// Columns' constructors.
#pragma once

#include "py/array/allocate.h"

// Where the leaves come from: they are allocated as requested, or else lie at the pointers.
typedef struct cw_py_leaf_source {
    // Gives the next leaf, as an array of opaque cells.
    cw_py_array *(*obtain)(const struct cw_py_leaf_source *source, PyArray_Descr *cell);
    const cw_layout *like;
    const cw_py_request *request;
    PyObject *pointers, *shape, *owner;
    PyObject *leaves; // those so far: a list, or NULL
} cw_py_leaf_source;

PyObject *cw_py_columns_assemble(cw_py_leaf_source source, PyObject *dtype_like);

PyObject *cw_py_columns_empty(PyObject *type, PyObject *args, PyObject *kwargs);
PyObject *cw_py_columns_from_numpy(PyObject *type, PyObject *args, PyObject *kwargs);
