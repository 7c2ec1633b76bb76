// Array's record. py/array_methods.c lists its methods, which are in files named for what they do.
#pragma once

#include "core/memory/view.h"
#include "py/base/common.h"

// Never changes once made.
typedef struct {
    PyObject_VAR_HEAD
    cw_view view; // owns its allocation; its shape and strides lie in `dims`
    PyArray_Descr *dtype;
    cw_access access; // a read of all its elements
    bool writeable, c_contiguous;
    bool is_collectable; // only one that can be in a cycle pays for the collector's header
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
    return self->view.allocation->resource.context;
}

static inline cw_access cw_py_array_access(const cw_py_array *self, bool writes) {
    return (cw_access){self->access.resource,
                       {self->access.span.begin, self->access.span.end, writes}};
}

// Takes references of its own to the allocation and the dtype.
cw_py_array *cw_py_array_new(const cw_view *view, PyArray_Descr *dtype, bool writeable);
// The same with an `import_owner`, which may be NULL.
cw_py_array *cw_py_array_new_imported(const cw_view *view, PyArray_Descr *dtype, bool writeable,
                                      PyObject *import_owner);
// The same for a view of `base`, which needs its `import_owner` too.
cw_py_array *cw_py_array_derive(const cw_py_array *base, const cw_view *view, PyArray_Descr *dtype,
                                bool writeable);
size_t cw_py_array_size(const cw_py_array *self);
PyObject *cw_py_array_shape(const cw_py_array *self);
const char *cw_py_memory_name(cw_memory memory);

// These raise ValueError.
int cw_py_array_check_alive(const cw_py_array *self);
int cw_py_array_check_writeable(const cw_py_array *self);
