#include "py/array/borrow.h"

#include "core/order/hold.h"
#include "core/order/operation.h"
#include "py/device/scope.h"

typedef struct {
    PyObject_HEAD
    cw_py_array *array;
    cw_py_stream *stream;
    int depth; // how many blocks it is in
} borrow;

PyObject *cw_py_array_borrow(cw_py_array *array, PyObject *args, PyObject *kwargs) {
    PyObject *given = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$O:borrow", (char *[]){"stream", NULL},
                                     &given))
        return NULL;
    cw_py_stream *stream = cw_py_pick_stream_in(given, cw_py_array_context(array), NULL);
    borrow *self = stream ? (borrow *)PyType_GenericAlloc(&cw_py_borrow_type, 0) : NULL;
    if (!self) {
        Py_XDECREF(stream);
        return NULL;
    }
    self->array = (cw_py_array *)Py_NewRef(array);
    self->stream = stream;
    return (PyObject *)self;
}

static int fence(const borrow *self) {
    cw_access access = cw_py_array_access(self->array, self->array->writeable);
    return cw_op_fence(self->stream->stream, &access, 1);
}

static int begin(const borrow *self) {
    if (cw_resource_hold(&self->array->view.allocation->resource))
        return -1;
    int status = fence(self);
    if (status)
        cw_resource_unhold(&self->array->view.allocation->resource);
    return status;
}

static int end(const borrow *self) {
    int status = fence(self);
    cw_resource_unhold(&self->array->view.allocation->resource);
    return status;
}

static PyObject *enter(borrow *self, PyObject *Py_UNUSED(ignored)) {
    if (CW_RUN(begin(self)))
        return NULL;
    self->depth++;
    const cw_view *view = &self->array->view;
    return PyLong_FromUnsignedLongLong(cw_view_address(view));
}

static PyObject *leave(borrow *self, PyObject *Py_UNUSED(exception)) {
    if (self->depth == 0)
        Py_RETURN_NONE;
    self->depth--;
    return cw_py_none_unless(CW_RUN(end(self)));
}

static void dealloc(borrow *self) {
    for (; self->depth; self->depth--)
        CW_DO(cw_resource_unhold(&self->array->view.allocation->resource));
    Py_DECREF(self->array);
    Py_DECREF(self->stream);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"__enter__", CW_METHOD(enter), METH_NOARGS, NULL},
    {"__exit__", CW_METHOD(leave), METH_VARARGS, NULL},
    {NULL},
};

PyTypeObject cw_py_borrow_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core._Borrow",
    .tp_basicsize = sizeof(borrow),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
};
