#include "py/array/array.h"

#include "core/memory/reuse_cache.h"

cw_py_array *cw_py_array_new_imported(const cw_view *view, PyArray_Descr *dtype, bool writeable,
                                      PyObject *import_owner) {
    int ndim = view->layout.ndim;
    bool is_collectable = import_owner && PyObject_GC_IsTracked(import_owner);
    cw_py_array *self =
        is_collectable ? PyObject_GC_NewVar(cw_py_array, &cw_py_array_type, 2 * (Py_ssize_t)ndim)
                       : PyObject_NewVar(cw_py_array, &cw_py_array_type, 2 * (Py_ssize_t)ndim);
    if (!self)
        return NULL;
    for (int i = 0; i < ndim; i++) {
        self->dims[i] = view->layout.shape[i];
        self->dims[ndim + i] = view->layout.strides[i];
    }
    self->view = (cw_view){cw_allocation_retain(view->allocation),
                           view->offset,
                           {ndim, self->dims, self->dims + ndim, view->layout.itemsize}};
    self->dtype = (PyArray_Descr *)Py_NewRef(dtype);
    self->access = cw_view_access(view, false);
    self->writeable = writeable;
    self->c_contiguous = cw_layout_is_dense(&view->layout, false);
    self->is_collectable = is_collectable;
    self->import_owner = Py_XNewRef(import_owner);
    self->weak_references = NULL;
    if (is_collectable)
        PyObject_GC_Track(self);
    return self;
}

CW_FLAT cw_py_array *cw_py_array_new(const cw_view *view, PyArray_Descr *dtype, bool writeable) {
    return cw_py_array_new_imported(view, dtype, writeable, NULL);
}

cw_py_array *cw_py_array_derive(const cw_py_array *base, const cw_view *view, PyArray_Descr *dtype,
                                bool writeable) {
    return cw_py_array_new_imported(view, dtype, writeable, base->import_owner);
}

static PyObject *refuse_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
                            PyObject *Py_UNUSED(kwargs)) {
    return PyErr_Format(PyExc_TypeError,
                        "an Array is made by to_device(x), asarray(x), empty(shape) and the like");
}

static int is_collectable(cw_py_array *self) {
    return self->is_collectable;
}

static int traverse(cw_py_array *self, visitproc visit, void *arg) {
    Py_VISIT(self->import_owner);
    return 0;
}

static void dealloc(cw_py_array *self) {
    if (self->is_collectable)
        PyObject_GC_UnTrack(self);
    if (self->weak_references)
        PyObject_ClearWeakRefs((PyObject *)self);
    cw_allocation *allocation = self->view.allocation;
    if (!cw_allocation_release_if_shared(allocation) && !cw_reuse_cache_try_keep(allocation))
        CW_DO(cw_allocation_release(allocation));
    Py_XDECREF(self->import_owner);
    Py_DECREF(self->dtype);
    (self->is_collectable ? PyObject_GC_Del : PyObject_Free)(self);
}

size_t cw_py_array_size(const cw_py_array *self) {
    cw_layout elements = self->view.layout;
    elements.itemsize = 1;
    return cw_layout_bytes(&elements);
}

PyObject *cw_py_array_shape(const cw_py_array *self) {
    return PyArray_IntTupleFromIntp(self->view.layout.ndim, self->view.layout.shape);
}

const char *cw_py_memory_name(cw_memory memory) {
    return (const char *[]){"device", "managed", "pinned"}[memory];
}

int cw_py_array_check_alive(const cw_py_array *self) {
    return self->view.allocation->resource.residence == CW_FREED
               ? cw_py_check(cw_resource_fail_freed())
               : 0;
}

int cw_py_array_check_writeable(const cw_py_array *self) {
    if (!self->writeable)
        PyErr_SetString(PyExc_ValueError, "this array is read-only");
    return self->writeable ? 0 : -1;
}

PyTypeObject cw_py_array_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Array",
    .tp_basicsize = offsetof(cw_py_array, dims),
    .tp_itemsize = sizeof(int64_t),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_is_gc = (inquiry)is_collectable,
    .tp_traverse = (traverseproc)traverse,
    .tp_weaklistoffset = offsetof(cw_py_array, weak_references),
    .tp_new = refuse_new,
    .tp_dealloc = (destructor)dealloc,
};
