#include "py/array/strided.h"

#include "py/array/columns.h"

static PyObject *strided(PyObject *Py_UNUSED(module), PyObject *view) {
    if (cw_py_is_columns(view))
        return PyErr_Format(PyExc_TypeError,
                            "strided() takes one Array, and each leaf of a Columns has strides of "
                            "its own: pass *map(cudawrap.strided, columns.leaves)");
    if (!cw_py_is_array(view))
        return PyErr_Format(
            PyExc_TypeError,
            "strided() takes a cudawrap Array, not %s; cudawrap.asarray() makes one",
            Py_TYPE(view)->tp_name);
    cw_py_strided *self = PyObject_New(cw_py_strided, &cw_py_strided_type);
    if (self)
        self->array = (cw_py_array *)Py_NewRef(view);
    return (PyObject *)self;
}

static void dealloc(cw_py_strided *self) {
    Py_DECREF(self->array);
    PyObject_Free(self);
}

static PyObject *repr(cw_py_strided *self) {
    return PyUnicode_FromFormat("strided(%R)", self->array);
}

PyTypeObject cw_py_strided_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core._Strided",
    .tp_basicsize = sizeof(cw_py_strided),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
};

PyMethodDef cw_py_strided_functions[] = {
    {"strided", strided, METH_O, NULL},
    {NULL},
};
