#include "py/device/stream.h"

#include "core/order/context.h"
#include "core/order/stream.h"
#include "core/order/stream_list.h"

cw_py_stream *cw_py_stream_wrap(cw_stream *stream) {
    cw_py_stream *known = cw_py_ref_if_alive(stream->wrapper);
    if (known)
        return known;
    cw_py_stream *self = (cw_py_stream *)PyType_GenericAlloc(&cw_py_stream_type, 0);
    if (!self)
        return NULL;
    self->stream = cw_stream_retain(stream);
    // Allocating may have run the collector, and with it another thread.
    if ((known = cw_py_ref_if_alive(stream->wrapper))) {
        Py_DECREF(self);
        return known;
    }
    cw_py_allow_unowned_refs((PyObject *)self);
    stream->wrapper = self;
    if (stream->kind == CW_STREAM_LEGACY && stream->context->primary)
        Py_INCREF(self);
    return self;
}

cw_py_stream *cw_py_stream_adopt(cw_stream *stream) {
    if (!stream)
        return cw_py_raise();
    cw_py_stream *self = cw_py_stream_wrap(stream);
    CW_DO(cw_stream_release(stream));
    return self;
}

cw_py_stream *cw_py_stream_from_handle(CUstream handle, cw_context *fallback) {
    return cw_py_stream_adopt(CW_WITHOUT_GIL(cw_stream_wrap(handle, fallback)));
}

cw_py_stream *cw_py_stream_from_integer(PyObject *number, cw_context *fallback) {
    unsigned long long handle = PyLong_AsUnsignedLongLong(number);
    // A handle is a pointer, which the driver follows unchecked.
    if (PyErr_Occurred() || (handle > (uintptr_t)CU_STREAM_PER_THREAD && handle < 65536)) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%R is not the handle of a CUDA stream", number);
        return NULL;
    }
    return cw_py_stream_from_handle((CUstream)(uintptr_t)handle, fallback);
}

// What __cuda_stream__() gives. Older PyTorch has only an attribute.
static PyObject *ask_for_handle(PyObject *object) {
    if (PyObject_HasAttrString(object, "__cuda_stream__"))
        return PyObject_CallMethod(object, "__cuda_stream__", NULL);
    if (PyObject_HasAttrString(object, "cuda_stream"))
        return Py_BuildValue("(iN)", 0, PyObject_GetAttrString(object, "cuda_stream"));
    return PyErr_Format(PyExc_TypeError,
                        "a stream is a Stream or an object with __cuda_stream__, not %s; for a raw "
                        "handle, use Stream.wrap()",
                        Py_TYPE(object)->tp_name);
}

cw_py_stream *cw_py_stream_from(PyObject *object, cw_context *fallback) {
    if (Py_IS_TYPE(object, &cw_py_stream_type))
        return (cw_py_stream *)Py_NewRef(object);
    PyObject *pair = ask_for_handle(object), *handle = NULL;
    int version = -1;
    cw_py_stream *self = NULL;
    if (pair && PyArg_Parse(pair, "(iO!)", &version, &PyLong_Type, &handle) && version == 0)
        self = cw_py_stream_from_integer(handle, fallback);
    else if (pair)
        PyErr_Format(PyExc_TypeError, "__cuda_stream__() must return (0, handle), not %R", pair);
    Py_XDECREF(pair);
    if (self && self->stream->kind == CW_STREAM_FOREIGN && !self->owner)
        self->owner = Py_NewRef(object);
    return self;
}

void cw_py_stream_keep_failure(cw_py_stream *self) {
    PyObject *exception = cw_py_take_exception();
    if (!self->failures)
        self->failures = PyList_New(0);
    if (!self->failures || PyList_Append(self->failures, exception))
        PyErr_WriteUnraisable(NULL);
    Py_DECREF(exception);
}

// Takes the kept failures, and prints those from `first` on.
static PyObject *take_failures(cw_py_stream *self, Py_ssize_t first) {
    PyObject *failures = self->failures;
    self->failures = NULL;
    for (Py_ssize_t i = first; failures && i < PyList_GET_SIZE(failures); i++) {
        cw_py_raise_exception(Py_NewRef(PyList_GET_ITEM(failures, i)));
        PyErr_WriteUnraisable(NULL);
    }
    return failures;
}

int cw_py_stream_raise_failures(cw_py_stream *self) {
    // A callback that waits for its stream must not swallow what the program should see.
    PyObject *failures = cw_queue_is_caller() ? NULL : take_failures(self, 1);
    if (failures && PyList_GET_SIZE(failures))
        cw_py_raise_exception(Py_NewRef(PyList_GET_ITEM(failures, 0)));
    Py_XDECREF(failures);
    return PyErr_Occurred() ? -1 : 0;
}

void cw_py_stream_print_failures(cw_py_stream *self) {
    PyObject *raised = cw_py_take_exception();
    Py_XDECREF(take_failures(self, 0));
    cw_py_raise_exception(raised);
}

static int traverse(cw_py_stream *self, visitproc visit, void *arg) {
    Py_VISIT(self->owner);
    Py_VISIT(self->failures);
    return 0;
}

static void dealloc(cw_py_stream *self) {
    PyObject_GC_UnTrack(self);
    if (self->stream->wrapper == self)
        self->stream->wrapper = NULL;
    PyObject_ClearWeakRefs((PyObject *)self);
    cw_py_stream_print_failures(self);
    CW_DO(cw_stream_release(self->stream));
    Py_XDECREF(self->owner);
    PyObject_GC_Del(self);
}

static PyObject *repr(cw_py_stream *self) {
    int ordinal = self->stream->context->ordinal;
    if (self->stream->kind == CW_STREAM_LEGACY)
        return PyUnicode_FromFormat("<default stream of device %d>", ordinal);
    return PyUnicode_FromFormat("<stream %p on device %d>", self->stream->handle, ordinal);
}

PyTypeObject cw_py_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Stream",
    .tp_basicsize = sizeof(cw_py_stream),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(cw_py_stream, weak_references),
    .tp_traverse = (traverseproc)traverse,
    // In a cycle, the collector may empty the list of failures before it frees the stream.
    .tp_finalize = (destructor)cw_py_stream_print_failures,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
};
