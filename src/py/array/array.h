// Array. Its methods are in files named for what they do.
#pragma once

#include "core/base/layout.h"
#include "core/memory/allocation.h"
#include "py/base/common.h"

// Never changes once made.
typedef struct {
    PyObject_VAR_HEAD
    cw_view view; // owns its allocation; its shape and strides lie in `dims`
    PyArray_Descr *dtype;
    cw_span span;
    bool writeable, c_contiguous;
    PyObject
        *import_owner; // keeps the owner of imported memory, and is shared by all views; or NULL
    PyObject *weak_references;
    int64_t dims[];
} cw_py_array;

extern PyTypeObject cw_py_array_type;

static inline bool cw_py_is_array(const PyObject *object) {
    return object->ob_type == &cw_py_array_type;
}

static inline cw_context *cw_py_array_context(const cw_py_array *self) {
    return self->view.allocation->context;
}

static inline cw_access cw_py_array_access(const cw_py_array *self, bool writes) {
    return (cw_access){self->view.allocation, {self->span.begin, self->span.end, writes}};
}

// Takes references of its own to the allocation and the dtype.
cw_py_array *cw_py_array_new(const cw_view *view, PyArray_Descr *dtype, bool writeable);
// The same for a view of `base`, which needs its lease too.
cw_py_array *cw_py_array_derive(const cw_py_array *base, const cw_view *view, PyArray_Descr *dtype,
                                bool writeable);
size_t cw_py_array_size(const cw_py_array *self);
PyObject *cw_py_array_shape(const cw_py_array *self);
const char *cw_py_memory_name(cw_memory memory);

// These raise ValueError.
int cw_py_array_check_alive(const cw_py_array *self);
int cw_py_array_check_writeable(const cw_py_array *self);
