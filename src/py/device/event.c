#include "py/device/event.h"

#include "core/order/context.h"
#include "core/order/stream.h"
#include "py/device/recorder.h"
#include "py/device/scope.h"
#include "py/device/watch.h"

cw_py_event *cw_py_event_create(cw_context *context, bool timing) {
    cw_py_event *self = (cw_py_event *)PyType_GenericAlloc(&cw_py_event_type, 0);
    if (!self)
        return NULL;
    self->timing = timing;
    self->event = CW_WITHOUT_GIL(cw_event_create(context, timing));
    if (!self->event) {
        cw_py_raise();
        Py_CLEAR(self);
    }
    return self;
}

// An event for timing becomes a node too, so that it times each replay.
static int record_in_capture(cw_py_event *self, cw_py_stream *stream) {
    cw_py_stream *origin = (cw_py_stream *)Py_NewRef(stream->recorder->origin);
    if (!self->stand_in)
        self->stand_in = CW_WITHOUT_GIL(cw_event_create(self->event->context, false));
    int status = cw_py_check(self->stand_in ? 0 : -1) ||
                 (self->timing && cw_py_record_only(stream, "add_event_record",
                                                    Py_BuildValue("{sO}", "event", self))) ||
                 CW_RUN(cw_event_record(self->stand_in, stream->stream));
    if (status == 0)
        Py_XSETREF(self->captured_on, (cw_py_stream *)Py_NewRef(origin));
    Py_DECREF(origin);
    return status ? -1 : 0;
}

int cw_py_event_record(cw_py_event *self, cw_py_stream *given) {
    cw_py_stream *stream = cw_py_recorder_claim((cw_py_stream *)Py_NewRef(given));
    int status = -1;
    if (stream && stream->recorder)
        status = record_in_capture(self, stream);
    else if (stream && (status = CW_RUN(cw_event_record(self->event, stream->stream))) == 0)
        Py_CLEAR(self->captured_on);
    self->recorded |= status == 0;
    Py_XDECREF(stream);
    return status;
}

int cw_py_event_check_real(const cw_py_event *self) {
    if (!self->captured_on || (self->timing && !self->captured_on->recorder))
        return 0;
    return cw_py_check(CW_FAIL(
        CW_ERROR_STATE, "this event was recorded in a capture, so only that capture's streams can "
                        "wait for it. For one that each replay records, use Event(timing=True) "
                        "or Graph.add_event_record(), and wait after the launch."));
}

static int precede(cw_py_event *self, cw_py_stream *stream) {
    if (stream->recorder && self->captured_on == stream->recorder->origin)
        return CW_RUN(cw_event_precede(self->stand_in, stream->stream));
    if (stream->recorder)
        return cw_py_record_only(stream, "add_event_wait", Py_BuildValue("{sO}", "event", self));
    return cw_py_event_check_real(self) ? -1
                                        : CW_RUN(cw_event_precede(self->event, stream->stream));
}

int cw_py_event_precede(cw_py_event *self, cw_py_stream *given) {
    if (!self->recorded) {
        PyErr_SetString(
            PyExc_ValueError,
            "this event has not been recorded, so waiting for it would wait for nothing");
        return -1;
    }
    cw_py_stream *stream = cw_py_recorder_claim((cw_py_stream *)Py_NewRef(given));
    int status = stream ? precede(self, stream) : -1;
    Py_XDECREF(stream);
    return status;
}

static PyObject *event_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    int timing = 0;
    PyObject *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|p$O:Event",
                                     (char *[]){"timing", "device", NULL}, &timing, &device))
        return NULL;
    cw_py_stream *stream = cw_py_name_stream(NULL, device);
    cw_py_event *self = stream ? cw_py_event_create(stream->stream->context, timing) : NULL;
    Py_XDECREF(stream);
    return (PyObject *)self;
}

static void dealloc(cw_py_event *self) {
    CW_DO(cw_event_destroy(self->event));
    if (self->stand_in)
        CW_DO(cw_event_destroy(self->stand_in));
    Py_XDECREF(self->captured_on);
    PyObject_Free(self);
}

static PyObject *record(cw_py_event *self, PyObject *args, PyObject *kwargs) {
    PyObject *given = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:record", (char *[]){"stream", NULL}, &given))
        return NULL;
    cw_py_stream *stream = cw_py_pick_stream(given, NULL);
    int status = -1;
    if (stream && stream->stream->context == self->event->context)
        status = cw_py_event_record(self, stream);
    else if (stream)
        PyErr_Format(PyExc_ValueError,
                     "this event was made on device %d, and can't be recorded on %R, which is in "
                     "another context; make it there, or pass stream=",
                     self->event->context->ordinal, stream);
    Py_XDECREF(stream);
    return cw_py_none_unless(status);
}

static PyObject *synchronize(cw_py_event *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_none_unless(cw_py_event_check_real(self) || CW_RUN(cw_event_wait(self->event)) ||
                             cw_py_after_wait(NULL));
}

static PyObject *done(cw_py_event *self, PyObject *Py_UNUSED(ignored)) {
    int state = cw_py_event_check_real(self) ? -1 : CW_RUN(cw_event_poll(self->event));
    return state < 0 ? NULL : PyBool_FromLong(state);
}

static PyObject *elapsed_ms(cw_py_event *self, PyObject *other) {
    cw_py_event *start = NULL;
    if (!PyArg_Parse(other, "O!:elapsed_ms", &cw_py_event_type, &start))
        return NULL;
    const char *fault = !self->timing || !start->timing       ? "be made with Event(timing=True)"
                        : !self->recorded || !start->recorded ? "have been recorded"
                        : self->event->context != start->event->context ? "be in one context"
                                                                        : NULL;
    if (fault)
        return PyErr_Format(PyExc_ValueError, "to be timed, both events must %s", fault);
    float ms = 0;
    if (cw_py_event_check_real(start) || cw_py_event_check_real(self) ||
        CW_RUN(cw_event_elapsed_ms(start->event, self->event, &ms)))
        return NULL;
    return PyFloat_FromDouble(ms);
}

static PyMethodDef methods[] = {
    {"record", CW_METHOD(record), CW_KEYWORDS, NULL},
    {"synchronize", CW_METHOD(synchronize), METH_NOARGS, NULL},
    {"done", CW_METHOD(done), METH_NOARGS, NULL},
    {"elapsed_ms", CW_METHOD(elapsed_ms), METH_O, NULL},
    {NULL},
};

PyTypeObject cw_py_event_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Event",
    .tp_basicsize = sizeof(cw_py_event),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = event_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
};
