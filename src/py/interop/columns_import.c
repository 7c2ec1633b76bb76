#include "py/interop/columns_import.h"

#include "py/array/columns_create.h"
#include "py/interop/foreign.h"

static cw_py_array *import_leaf(const cw_py_leaf_source *source, PyArray_Descr *cell) {
    Py_ssize_t index = source->leaves ? PyList_GET_SIZE(source->leaves) : 0;
    return cw_py_from_pointer(PyTuple_GET_ITEM(source->pointers, index), source->shape, cell, NULL,
                              source->owner);
}

PyObject *cw_py_columns_from_pointers(PyObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    cw_py_leaf_source source = {.obtain = import_leaf};
    PyObject *pointers = NULL, *dtype = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OOO|$O:from_pointers",
                                     (char *[]){"ptrs", "shape", "dtype", "owner", NULL}, &pointers,
                                     &source.shape, &dtype, &source.owner))
        return NULL;
    source.pointers = PySequence_Tuple(pointers);
    PyObject *self = source.pointers ? cw_py_columns_assemble(source, dtype) : NULL;
    Py_XDECREF(source.pointers);
    return self;
}
