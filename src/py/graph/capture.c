#include "py/graph/capture.h"

#include "core/graph/capture.h"
#include "py/device/recorder.h"
#include "py/device/scope.h"
#include "py/graph/node.h"
#include "py/graph/node_builders.h"

typedef struct {
    cw_py_recorder recorder;
    PyObject *device;
    // These are set inside the block.
    cw_py_graph *graph;
    PyObject *streams; // a list; the first is the origin
    PyObject *outer;   // the enclosing block's capture, or None
} capture;

static int join(capture *self, cw_py_stream *stream) {
    cw_py_guard guard;
    if (cw_py_graph_lock_with(self->graph, &guard, cw_graph_lock))
        return -1;
    int status = CW_RUN(cw_capture_join(guard.graph->graph, stream->stream));
    if (status == 0 && self->streams && !stream->recorder &&
        (status = PyList_Append(self->streams, (PyObject *)stream)) == 0)
        stream->recorder = &self->recorder;
    cw_py_graph_unlock(&guard);
    return status;
}

static cw_py_stream *redirect(cw_py_recorder *recorder, cw_py_stream *stream) {
    capture *self = (capture *)recorder;
    const cw_context *context = self->graph->graph->context;
    if (stream->stream->context != context) {
        cw_error_set(CW_ERROR_STATE,
                     "this capture records one context of device %d, so its block can't use "
                     "another device or context",
                     context->ordinal);
        return cw_py_raise();
    }
    // The driver can't capture the first, and the second is another stream in each thread.
    if (stream->stream->kind == CW_STREAM_LEGACY || stream->stream->handle == CU_STREAM_PER_THREAD)
        return (cw_py_stream *)Py_NewRef(self->recorder.origin);
    if (stream->recorder != &self->recorder && join(self, stream))
        return NULL;
    return (cw_py_stream *)Py_NewRef(stream);
}

static PyObject *add(cw_py_stream *stream, const char *method, PyObject *params) {
    cw_py_node_draft draft;
    cw_py_guard guard;
    PyObject *node = NULL;
    int status = cw_py_node_draft_init(&draft, cw_py_node_builder_find(method), params,
                                       stream->stream->context);
    if (status == 0 && !stream->recorder) {
        cw_py_check(cw_stream_fail_capture_ended());
    } else if (status == 0 && cw_py_graph_lock_with(((capture *)stream->recorder)->graph, &guard,
                                                    cw_graph_lock) == 0) {
        node = cw_py_node_adopt(&guard, CW_WITHOUT_GIL(cw_capture_add(
                                            guard.graph->graph, stream->stream, &draft.core)));
        cw_py_graph_unlock(&guard);
    }
    cw_py_node_draft_clear(&draft);
    return node;
}

static PyObject *capture_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *device = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$O:capture", (char *[]){"device", NULL},
                                     &device))
        return NULL;
    capture *self = (capture *)type->tp_alloc(type, 0);
    if (self) {
        self->recorder.redirect = redirect;
        self->recorder.add = add;
        self->device = Py_NewRef(device);
    }
    return (PyObject *)self;
}

// Ends the driver's capture, and leaves the block's variables alone.
static int stop(capture *self, bool keeps) {
    cw_py_graph *graph = self->graph;
    PyObject *streams = self->streams;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(streams); i++)
        ((cw_py_stream *)PyList_GET_ITEM(streams, i))->recorder = NULL;
    self->recorder.origin = NULL;
    self->graph = NULL;
    self->streams = NULL;
    cw_py_recorders--;
    int status = CW_RUN(cw_capture_end(graph->graph, keeps));
    if (!graph->graph->handle)
        PyDict_Clear(graph->owners);
    Py_DECREF(graph);
    Py_DECREF(streams);
    return status;
}

static int start(capture *self, PyObject *origin) {
    PyObject *streams = Py_BuildValue("[O]", origin);
    if (!streams)
        return -1;
    cw_graph *graph = CW_WITHOUT_GIL(cw_capture_begin(((cw_py_stream *)origin)->stream));
    if (!(self->graph = cw_py_graph_wrap(graph, NULL))) {
        if (graph)
            CW_DO(cw_capture_end(graph, false));
        Py_DECREF(streams);
        return -1;
    }
    self->streams = streams;
    self->recorder.origin = (cw_py_stream *)origin;
    ((cw_py_stream *)origin)->recorder = &self->recorder;
    cw_py_recorders++;
    return 0;
}

// Makes the capture and its stream those of the innermost block.
static int open_block(capture *self, PyObject *origin) {
    Py_CLEAR(self->outer);
    if (!(self->outer = cw_py_recorder_get_innermost()) ||
        cw_py_recorder_set_innermost((PyObject *)self))
        return -1;
    PyObject *entered = cw_py_scope_enter(origin, NULL);
    Py_XDECREF(entered);
    if (!entered)
        cw_py_recorder_set_innermost(self->outer);
    return entered ? 0 : -1;
}

static PyObject *enter(capture *self, PyObject *Py_UNUSED(ignored)) {
    if (self->graph)
        return PyErr_Format(PyExc_ValueError, "this capture is under way; use a new capture()");
    PyObject *options = Py_BuildValue("{sO}", "device", self->device);
    PyObject *origin =
        options ? PyObject_VectorcallDict((PyObject *)&cw_py_stream_type, NULL, 0, options) : NULL;
    if (origin && start(self, origin) == 0 && open_block(self, origin))
        stop(self, false);
    Py_XDECREF(options);
    Py_XDECREF(origin);
    return Py_XNewRef(self->graph);
}

static PyObject *leave(capture *self, PyObject *exception) {
    if (!self->graph)
        Py_RETURN_NONE;
    PyObject *left =
        cw_py_recorder_set_innermost(self->outer) ? NULL : cw_py_scope_exit(NULL, NULL);
    bool raised = PyTuple_GET_SIZE(exception) && PyTuple_GET_ITEM(exception, 0) != Py_None;
    if (stop(self, left && !raised))
        Py_CLEAR(left);
    return left;
}

static void dealloc(capture *self) {
    // Its block was never left, as when a thread or a generator is abandoned in it.
    if (self->graph)
        stop(self, false);
    Py_XDECREF(self->outer);
    Py_DECREF(self->device);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"__enter__", CW_METHOD(enter), METH_NOARGS, NULL},
    {"__exit__", CW_METHOD(leave), METH_VARARGS, NULL},
    {NULL},
};

PyTypeObject cw_py_capture_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.capture",
    .tp_basicsize = sizeof(capture),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = capture_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
};
