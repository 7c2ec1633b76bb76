#include "py/array/columns.h"

// Whether the arrays can be one Columns. Those made from pointers may not.
static int check_leaves(const cw_py_columns *self) {
    const cw_py_array *first = cw_py_columns_leaf(self, 0);
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(self->leaves); i++) {
        const cw_py_array *leaf = cw_py_columns_leaf(self, i);
        if (cw_py_array_context(leaf) != cw_py_array_context(first)) {
            PyErr_Format(PyExc_ValueError,
                         "all leaves must lie in one context of one device, unlike %R and %R",
                         first, leaf);
            return -1;
        }
    }
    return 0;
}

PyObject *cw_py_columns_new(PyObject *leaves, PyArray_Descr *dtype, int ndim) {
    PyObject *tuple = leaves ? PySequence_Tuple(leaves) : NULL;
    cw_py_columns *self = tuple ? PyObject_GC_New(cw_py_columns, &cw_py_columns_type) : NULL;
    if (self) {
        self->leaves = Py_NewRef(tuple);
        self->dtype = (PyArray_Descr *)Py_NewRef(dtype);
        self->layout = cw_py_columns_leaf(self, 0)->view.layout;
        self->layout.ndim = ndim;
        self->layout.itemsize = (size_t)PyDataType_ELSIZE(dtype);
        self->weak_references = NULL;
        PyObject_GC_Track(self);
        if (check_leaves(self))
            Py_CLEAR(self);
    }
    Py_XDECREF(tuple);
    Py_XDECREF(leaves);
    return (PyObject *)self;
}

static PyObject *refuse_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
                            PyObject *Py_UNUSED(kwargs)) {
    return PyErr_Format(PyExc_TypeError, "a Columns is made by Columns.from_numpy(records), "
                                         "Columns.empty(shape, dtype) or Columns.from_pointers()");
}

static int traverse(cw_py_columns *self, visitproc visit, void *arg) {
    Py_VISIT(self->leaves);
    return 0;
}

static void dealloc(cw_py_columns *self) {
    PyObject_GC_UnTrack(self);
    if (self->weak_references)
        PyObject_ClearWeakRefs((PyObject *)self);
    Py_DECREF(self->leaves);
    Py_DECREF(self->dtype);
    PyObject_GC_Del(self);
}

int cw_py_columns_check_alive(const cw_py_columns *self) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(self->leaves); i++)
        if (cw_py_array_check_alive(cw_py_columns_leaf(self, i)))
            return -1;
    return 0;
}

PyTypeObject cw_py_columns_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Columns",
    .tp_basicsize = sizeof(cw_py_columns),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_weaklistoffset = offsetof(cw_py_columns, weak_references),
    .tp_new = refuse_new,
    .tp_dealloc = (destructor)dealloc,
};
