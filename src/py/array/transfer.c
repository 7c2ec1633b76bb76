#include "py/array/transfer.h"

#include "core/base/runtime.h"
#include "py/device/callback.h"
#include "py/device/watch.h"

cw_py_transfer *cw_py_transfer_new(cw_py_stream *stream, PyObject *kept, PyObject *result) {
    cw_py_transfer *self = (cw_py_transfer *)PyType_GenericAlloc(&cw_py_transfer_type, 0);
    if (self) {
        self->stream = (cw_py_stream *)Py_NewRef(stream);
        self->kept = Py_XNewRef(kept);
        self->result = Py_NewRef(result ? result : Py_None);
    }
    return self;
}

int cw_py_transfer_start_part(cw_py_transfer *self, const cw_move *move) {
    cw_pending **parts = (cw_pending **)PyMem_Realloc(
        (void *)self->parts, (self->part_count + 1) * sizeof(cw_pending *));
    if (!parts) {
        PyErr_NoMemory();
        return -1;
    }
    self->parts = parts;
    cw_pending *part = CW_WITHOUT_GIL(cw_transfer_start(move, self->stream->stream));
    if (!part)
        return cw_py_check(-1);
    parts[self->part_count++] = part;
    return 0;
}

int cw_py_transfer_follow_stream(cw_py_transfer *self, cw_allocation *allocation) {
    return cw_py_transfer_start_part(self, &(cw_move){.device.allocation = allocation});
}

static cw_pending *unfinished_part(const cw_py_transfer *self) {
    cw_pending *last = self->part_count ? self->parts[self->part_count - 1] : NULL;
    return last && !last->done ? last : NULL;
}

static void dealloc(cw_py_transfer *self) {
    cw_pending *last = unfinished_part(self);
    bool may_let_go = !last || !self->kept;
    if (!may_let_go) {
        PyObject *raised = cw_py_take_exception();
        may_let_go = cw_py_call_after_transfer(self->stream, last, NULL, self->kept) == 0;
        // With no one to wait for it, the host memory is leaked.
        PyErr_Clear();
        cw_py_raise_exception(raised);
    }
    if (may_let_go)
        Py_XDECREF(self->kept);
    for (size_t i = 0; i < self->part_count; i++)
        cw_pending_release(self->parts[i]);
    PyMem_Free((void *)self->parts);
    Py_DECREF(self->result);
    Py_DECREF(self->stream);
    PyObject_Free(self);
}

static PyObject *done(cw_py_transfer *self, PyObject *Py_UNUSED(ignored)) {
    if (unfinished_part(self) && cw_py_check(cw_runtime_check()))
        return NULL;
    return PyBool_FromLong(!unfinished_part(self));
}

static PyObject *result(cw_py_transfer *self, PyObject *Py_UNUSED(ignored)) {
    cw_pending *last = unfinished_part(self);
    if (last && CW_RUN(cw_pending_wait(last)))
        return NULL;
    int status = 0;
    for (size_t i = self->part_count; i-- > 0;)
        status |= cw_pending_report(self->parts[i]);
    return cw_py_check(status) || cw_py_after_wait(NULL) ? NULL : Py_NewRef(self->result);
}

static PyObject *notify(cw_py_transfer *self, PyObject *function) {
    cw_pending *last = unfinished_part(self);
    if (!last)
        return PyObject_CallNoArgs(function);
    return cw_py_none_unless(cw_py_call_after_transfer(self->stream, last, function, NULL));
}

static PyObject *repr(cw_py_transfer *self) {
    return PyUnicode_FromFormat("<%s transfer on %R>", unfinished_part(self) ? "running" : "done",
                                self->stream);
}

static PyMethodDef methods[] = {
    {"done", CW_METHOD(done), METH_NOARGS, NULL},
    {"result", CW_METHOD(result), METH_NOARGS, NULL},
    {"_notify", CW_METHOD(notify), METH_O, NULL},
    {"_outcome", CW_METHOD(result), METH_NOARGS, NULL},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {NULL},
};

PyTypeObject cw_py_transfer_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Transfer",
    .tp_basicsize = sizeof(cw_py_transfer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_as_async = &cw_py_awaitable,
    .tp_methods = methods,
};
