#include "py/array/columns_views.h"

#include "py/array/leaves.h"
#include "py/array/views.h"

static PyObject *select_field(const cw_py_columns *self, PyObject *name) {
    PyObject *names = PyDataType_NAMES(self->dtype);
    Py_ssize_t first = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) {
        PyObject *field =
            PyDict_GetItem(PyDataType_FIELDS(self->dtype), PyTuple_GET_ITEM(names, i));
        PyArray_Descr *dtype = (PyArray_Descr *)PyTuple_GET_ITEM(field, 0);
        Py_ssize_t count = cw_py_dtype_count_leaves(dtype);
        if (PyUnicode_Compare(name, PyTuple_GET_ITEM(names, i)) != 0) {
            first += count;
            continue;
        }
        int ndim = self->layout.ndim;
        for (; PyDataType_HASSUBARRAY(dtype); dtype = PyDataType_SUBARRAY(dtype)->base)
            ndim += (int)PyTuple_GET_SIZE(PyDataType_SUBARRAY(dtype)->shape);
        if (count == 0)
            return PyErr_Format(PyExc_ValueError, "the field %R is a record with no leaves", name);
        if (cw_py_array_check_alive(cw_py_columns_leaf(self, first)))
            return NULL;
        if (!PyDataType_HASFIELDS(dtype))
            return Py_NewRef(cw_py_columns_leaf(self, first));
        return cw_py_columns_new(PyTuple_GetSlice(self->leaves, first, first + count), dtype, ndim);
    }
    return PyErr_Format(PyExc_ValueError, "no field of name %S; the fields are %R", name, names);
}

// Indexes the first `*ndim` axes, which are the records', and gives how many there are then.
static PyObject *index_leaf(const cw_py_array *leaf, PyObject *key, int *ndim, bool *is_element) {
    cw_view outer = leaf->view;
    cw_leaf inner = {.dtype = leaf->dtype, .ndim = outer.layout.ndim - *ndim};
    for (int i = 0; i < inner.ndim; i++) {
        inner.shape[i] = outer.layout.shape[*ndim + i];
        inner.strides[i] = outer.layout.strides[*ndim + i];
    }
    outer.layout.ndim = *ndim;
    cw_py_array *all = cw_py_array_derive(leaf, &outer, leaf->dtype, leaf->writeable);
    cw_py_array *some = all ? cw_py_array_select(all, key, is_element) : NULL;
    cw_py_array *view = some ? cw_py_leaf_view(some, &inner) : NULL;
    *ndim = some ? some->view.layout.ndim : 0;
    Py_XDECREF(some);
    Py_XDECREF(all);
    return (PyObject *)view;
}

PyObject *cw_py_columns_select(cw_py_columns *self, PyObject *key, bool *is_element) {
    *is_element = false;
    if (PyUnicode_Check(key))
        return select_field(self, key);
    PyObject *leaves = NULL;
    int ndim = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(self->leaves); i++) {
        ndim = self->layout.ndim;
        if (cw_py_append(&leaves,
                         index_leaf(cw_py_columns_leaf(self, i), key, &ndim, is_element))) {
            Py_CLEAR(leaves);
            break;
        }
    }
    return cw_py_columns_new(leaves, self->dtype, ndim);
}
