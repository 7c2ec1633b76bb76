#include "py/array/pinned.h"

#include "core/interop/pinned_block.h"
#include "core/order/stream.h"
#include "py/base/host.h"
#include "py/device/scope.h"

typedef struct {
    PyObject_HEAD
    PyArrayObject *host;
    cw_pinned_block *block;
    bool is_entered;
} pinning;

static PyObject *pinned(PyObject *Py_UNUSED(module), PyObject *host) {
    if (!PyArray_Check(host))
        return PyErr_Format(PyExc_TypeError, "pinned() takes a NumPy array, not %s",
                            Py_TYPE(host)->tp_name);
    pinning *self = (pinning *)PyType_GenericAlloc(&cw_py_pinned_type, 0);
    if (self)
        self->host = (PyArrayObject *)Py_NewRef(host);
    return (PyObject *)self;
}

static PyObject *enter(pinning *self, PyObject *Py_UNUSED(ignored)) {
    if (self->is_entered)
        return PyErr_Format(PyExc_ValueError, "this block has been entered already; to nest "
                                              "blocks, call pinned() again");
    self->is_entered = true;
    cw_span addresses = cw_py_host_span(self->host, PyArray_ISWRITEABLE(self->host));
    cw_py_stream *here = cw_py_name_stream(NULL, NULL);
    int status =
        here ? CW_RUN(cw_pinned_block_enter(addresses, here->stream->context, &self->block)) : -1;
    Py_XDECREF(here);
    self->is_entered = status == 0;
    return status ? NULL : Py_NewRef(self->host);
}

static PyObject *leave(pinning *self, PyObject *Py_UNUSED(exception)) {
    cw_pinned_block *block = self->block;
    self->block = NULL;
    int status = CW_RUN(cw_pinned_block_leave(block));
    if (status)
        self->block = block;
    self->is_entered = status != 0;
    return cw_py_none_unless(status);
}

static void dealloc(pinning *self) {
    PyObject *raised = cw_py_take_exception();
    // Memory that is still pinned must not be freed.
    if (!self->block ||
        (!cw_queues_are_closed() && CW_RUN(cw_pinned_block_leave(self->block)) == 0))
        Py_DECREF(self->host);
    else if (PyErr_Occurred())
        PyErr_WriteUnraisable(NULL);
    cw_py_raise_exception(raised);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"__enter__", CW_METHOD(enter), METH_NOARGS, NULL},
    {"__exit__", CW_METHOD(leave), METH_VARARGS, NULL},
    {NULL},
};

PyTypeObject cw_py_pinned_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core._Pinned",
    .tp_basicsize = sizeof(pinning),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
};

PyMethodDef cw_py_pinned_functions[] = {
    {"pinned", pinned, METH_O, NULL},
    {NULL},
};
