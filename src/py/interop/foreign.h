// Arrays over memory that was allocated elsewhere: from_pointer, and what all imports share.
#pragma once

#include "py/array/array.h"

// What an exporter says of its array.
typedef struct {
    CUdeviceptr address; // of the first element
    int ndim;
    int64_t shape[CW_MAX_DIMS], strides[CW_MAX_DIMS];
    bool is_dense; // row-major, so `strides` is not filled in
    bool writeable;
    PyArray_Descr *dtype; // borrowed
} cw_py_foreign;

// Reads the shape, and strides that may be NULL or None.
int cw_py_foreign_parse_layout(cw_py_foreign *foreign, PyObject *shape, PyObject *strides);
// Keeps the owner, which may be NULL, for as long as the array, its views and their work need it.
// Empty arrays and other libraries' pinned memory are taken to belong `here`.
cw_py_array *cw_py_foreign_wrap(const cw_py_foreign *foreign, PyObject *owner, cw_context *here);

// Whether it lies in memory of cudawrap's own whose address has been given out.
bool cw_py_is_own_address(CUdeviceptr address);
// from_pointer(). `strides` and `owner` may be NULL or None.
cw_py_array *cw_py_from_pointer(PyObject *pointer, PyObject *shape, PyArray_Descr *dtype,
                                PyObject *strides, PyObject *owner);
