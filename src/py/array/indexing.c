#include "py/array/indexing.h"

#include "py/array/assign.h"
#include "py/array/columns_views.h"
#include "py/array/leaves.h"
#include "py/array/scalar.h"
#include "py/array/views.h"

static PyObject *select_view(PyObject *self, PyObject *key, bool *is_element) {
    if (cw_py_is_columns(self))
        return cw_py_columns_select((cw_py_columns *)self, key, is_element);
    return (PyObject *)cw_py_array_select((cw_py_array *)self, key, is_element);
}

Py_ssize_t cw_py_array_length(PyObject *self) {
    const cw_layout *layout = cw_py_operand_of(self).layout;
    if (layout->ndim)
        return layout->shape[0];
    PyErr_SetString(PyExc_TypeError, "a 0-d array has no length");
    return -1;
}

PyObject *cw_py_array_subscript(PyObject *self, PyObject *key) {
    bool is_element = false;
    PyObject *view = select_view(self, key, &is_element);
    if (view && is_element)
        Py_SETREF(view, cw_py_read_element(view));
    return view;
}

int cw_py_array_assign_subscript(PyObject *self, PyObject *key, PyObject *value) {
    if (!value) {
        PyErr_SetString(PyExc_ValueError, "an array's elements can't be deleted");
        return -1;
    }
    bool is_element = false;
    PyObject *target = select_view(self, key, &is_element);
    int status = target ? cw_py_assign(target, value, NULL) : -1;
    Py_XDECREF(target);
    return status;
}

PyObject *cw_py_array_row(PyObject *self, Py_ssize_t index) {
    PyObject *key = PyLong_FromSsize_t(index);
    PyObject *row = key ? cw_py_array_subscript(self, key) : NULL;
    Py_XDECREF(key);
    return row;
}

PyObject *cw_py_array_iterate(PyObject *self) {
    return cw_py_array_length(self) < 0 ? NULL : PySeqIter_New(self);
}
