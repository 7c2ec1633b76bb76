#include "py/device/stream.h"

#include "py/device/callback.h"
#include "py/device/device.h"
#include "py/device/event.h"
#include "py/device/scope.h"
#include "py/graph/capture.h"

cw_py_stream *cw_py_stream_wrap(cw_stream *stream) {
    if (stream->wrapper)
        return (cw_py_stream *)Py_NewRef((PyObject *)stream->wrapper);
    cw_py_stream *self = (cw_py_stream *)PyType_GenericAlloc(&cw_py_stream_type, 0);
    if (!self)
        return NULL;
    self->stream = cw_stream_retain(stream);
    // Allocating may have run the collector, and with it another thread.
    if (stream->wrapper) {
        Py_SETREF(self, (cw_py_stream *)Py_NewRef((PyObject *)stream->wrapper));
        return self;
    }
    stream->wrapper = self;
    if (stream->kind == CW_STREAM_LEGACY && stream->context->primary)
        Py_INCREF(self);
    return self;
}

// Takes over the reference that the core gave, or raises if it gave none.
static cw_py_stream *wrap_result(cw_stream *stream) {
    if (!stream)
        return cw_py_raise();
    cw_py_stream *self = cw_py_stream_wrap(stream);
    CW_DO(cw_stream_release(stream));
    return self;
}

cw_py_stream *cw_py_stream_from_handle(CUstream handle, cw_context *fallback) {
    return wrap_result(CW_WITHOUT_GIL(cw_stream_wrap(handle, fallback)));
}

static cw_py_stream *from_integer(PyObject *number, cw_context *fallback) {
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
        self = from_integer(handle, fallback);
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

static PyObject *stream_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    int priority = 0;
    PyObject *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|i$O:Stream",
                                     (char *[]){"priority", "device", NULL}, &priority, &device))
        return NULL;
    cw_py_stream *stream = cw_py_name_stream(NULL, device);
    if (stream)
        Py_SETREF(stream,
                  wrap_result(CW_WITHOUT_GIL(cw_stream_create(stream->stream->context, priority))));
    return (PyObject *)stream;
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

static PyObject *wrap(PyObject *Py_UNUSED(type), PyObject *foreign) {
    if (!PyLong_Check(foreign) || PyBool_Check(foreign)) {
        if (foreign == Py_None)
            return PyErr_Format(PyExc_TypeError, "wrap() takes a stream or a handle, not None");
        return (PyObject *)cw_py_name_stream(foreign, NULL);
    }
    cw_py_stream *stream = cw_py_name_stream(NULL, NULL);
    if (stream)
        Py_SETREF(stream, from_integer(foreign, stream->stream->context));
    return (PyObject *)stream;
}

static PyObject *synchronize(cw_py_stream *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_none_unless(CW_RUN(cw_stream_synchronize(self->stream)) ||
                             cw_py_stream_raise_failures(self));
}

static PyObject *done(cw_py_stream *self, PyObject *Py_UNUSED(ignored)) {
    int state = CW_RUN(cw_stream_poll(self->stream));
    return state < 0 ? NULL : PyBool_FromLong(state);
}

static PyObject *record(cw_py_stream *self, PyObject *Py_UNUSED(ignored)) {
    cw_py_event *event = cw_py_event_create(self->stream->context, false);
    if (event && cw_py_event_record(event, self))
        Py_CLEAR(event);
    return (PyObject *)event;
}

static PyObject *wait_for(cw_py_stream *self, PyObject *subject) {
    if (Py_IS_TYPE(subject, &cw_py_event_type))
        return cw_py_none_unless(cw_py_event_precede((cw_py_event *)subject, self));
    cw_py_stream *other = cw_py_stream_from(subject, self->stream->context);
    PyObject *event = other ? record(other, NULL) : NULL;
    int status = event ? cw_py_event_precede((cw_py_event *)event, self) : -1;
    Py_XDECREF(event);
    Py_XDECREF(other);
    return cw_py_none_unless(status);
}

static PyObject *add_callback(cw_py_stream *self, PyObject *function) {
    if (!PyCallable_Check(function))
        return PyErr_Format(PyExc_TypeError, "a callback must be callable, and %s is not",
                            Py_TYPE(function)->tp_name);
    cw_py_stream *stream = cw_py_capture_claim((cw_py_stream *)Py_NewRef(self));
    int status = stream ? cw_py_call_after_stream(stream, function, false) : -1;
    Py_XDECREF(stream);
    return cw_py_none_unless(status);
}

static PyObject *notify(cw_py_stream *self, PyObject *function) {
    return cw_py_none_unless(cw_py_call_after_stream(self, function, true));
}

static PyObject *outcome(cw_py_stream *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_none_unless(cw_py_check(cw_pending_report_failure(self->stream)) ||
                             cw_py_stream_raise_failures(self));
}

static PyObject *get_handle(cw_py_stream *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(self->stream->handle);
}

static PyObject *cuda_stream(cw_py_stream *self, PyObject *Py_UNUSED(ignored)) {
    return Py_BuildValue("(iN)", 0, get_handle(self, NULL));
}

static PyObject *get_device(cw_py_stream *self, void *Py_UNUSED(closure)) {
    return cw_py_device_at(self->stream->context->ordinal);
}

static PyObject *repr(cw_py_stream *self) {
    int ordinal = self->stream->context->ordinal;
    if (self->stream->kind == CW_STREAM_LEGACY)
        return PyUnicode_FromFormat("<default stream of device %d>", ordinal);
    return PyUnicode_FromFormat("<stream %p on device %d>", self->stream->handle, ordinal);
}

static PyMethodDef methods[] = {
    {"wrap", wrap, METH_O | METH_STATIC,
     "wrap(stream, /)\n--\n\n"
     "The Stream for another library's stream object, which it keeps alive, or for a raw handle."},
    {"synchronize", CW_METHOD(synchronize), METH_NOARGS,
     "synchronize($self, /)\n--\n\n"
     "Wait for its work, transfers and callbacks, and raise what a callback raised."},
    {"done", CW_METHOD(done), METH_NOARGS,
     "done($self, /)\n--\n\nWhether its work, transfers and callbacks have all finished."},
    {"record", CW_METHOD(record), METH_NOARGS,
     "record($self, /)\n--\n\nA new Event, recorded after the work queued so far."},
    {"wait", CW_METHOD(wait_for), METH_O,
     "wait($self, event_or_stream, /)\n--\n\n"
     "Make later work on this stream wait for an Event, or for another stream's work so far."},
    {"add_callback", CW_METHOD(add_callback), METH_O,
     "add_callback($self, function, /)\n--\n\n"
     "Call function() on a background thread once the work queued so far has finished.\n"
     "A stream's callbacks run in order; later work does not wait for them."},
    {"__cuda_stream__", CW_METHOD(cuda_stream), METH_NOARGS,
     "__cuda_stream__($self, /)\n--\n\n(0, handle), for other libraries."},
    {"_notify", CW_METHOD(notify), METH_O, NULL},
    {"_outcome", CW_METHOD(outcome), METH_NOARGS, NULL},
    CW_SCOPE_METHODS,
    {NULL},
};

static PyGetSetDef properties[] = {
    {"handle", (getter)get_handle, NULL, "The CUstream, as an integer.", NULL},
    {"device", (getter)get_device, NULL, "The Device that it is on.", NULL},
    {NULL},
};

PyTypeObject cw_py_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Stream",
    .tp_doc = "Stream(priority=0, *, device=None)\n--\n\n"
              "A non-blocking queue of GPU work. Lower priorities run first.\n"
              "`with stream:` makes it and its device current, and `await stream` waits for it.",
    .tp_basicsize = sizeof(cw_py_stream),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(cw_py_stream, weak_references),
    .tp_new = stream_new,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_as_async = &cw_py_awaitable,
    .tp_methods = methods,
    .tp_getset = properties,
};
