// NumPy arrays as the host side of transfers.
#pragma once

#include "core/base/layout.h"
#include "py/base/common.h"

static inline cw_layout cw_py_host_layout(PyArrayObject *host) {
    return (cw_layout){PyArray_NDIM(host), PyArray_DIMS(host), PyArray_STRIDES(host),
                       (size_t)PyArray_ITEMSIZE(host)};
}

static inline cw_span cw_py_host_span(PyArrayObject *host, bool writes) {
    cw_layout layout = cw_py_host_layout(host);
    return cw_layout_span(&layout, (uintptr_t)PyArray_DATA(host), writes);
}

int cw_py_refuse_masked(PyObject *object);
// As np.asarray(object, dtype), but an array that differs only in byte order is left as it is.
// The dtype is native, or NULL.
PyArrayObject *cw_py_host_from(PyObject *object, PyArray_Descr *dtype);
// The same, but an array is also left as it is if an upload can convert it.
PyArrayObject *cw_py_host_to_upload(PyObject *object, PyArray_Descr *dtype);
// A private copy of the one value to fill with, as `dtype` is laid out.
PyArrayObject *cw_py_host_item(PyArrayObject *host, PyArray_Descr *dtype);
// A new array for a download: column-major if `like` is, else row-major. A large one gets
// recycled pages, which are pinned for `context`.
PyArrayObject *cw_py_host_result(const cw_layout *like, PyArray_Descr *dtype, cw_context *context);
// Waits for the asynchronous transfers that conflict with reading or writing the array.
int cw_py_host_wait(PyArrayObject *host, bool writes);
