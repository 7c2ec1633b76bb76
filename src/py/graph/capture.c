#include "py/graph/capture.h"

#include "core/graph/capture.h"
#include "core/transfer/copy.h"
#include "py/base/overlap.h"
#include "py/device/scope.h"

typedef struct {
    PyObject_HEAD
    PyObject *device;
    // These are set inside the block.
    cw_py_graph *graph;
    PyObject *streams; // a list; the first is the origin
    PyObject *outer;   // the enclosing block's capture, or None
} capture;

int cw_py_captures;
// A context variable: the capture of the innermost block, or None.
static PyObject *innermost;

static int set_innermost(PyObject *value) {
    PyObject *token = PyContextVar_Set(innermost, value);
    Py_XDECREF(token);
    return token ? 0 : -1;
}

static cw_py_stream *origin_of(const capture *self) {
    return (cw_py_stream *)PyList_GET_ITEM(self->streams, 0);
}

cw_py_stream *cw_py_capture_origin(const cw_py_stream *stream) {
    return origin_of((capture *)stream->capture);
}

// Takes the lock with no search for other libraries' nodes, and holds the graph.
static int lock(const capture *self, cw_py_guard *guard) {
    *guard = (cw_py_guard){.graph = (cw_py_graph *)Py_NewRef(self->graph)};
    int status = CW_RUN(cw_graph_lock(guard->graph->graph, &guard->entry));
    if (status)
        Py_DECREF(guard->graph);
    return status;
}

static void unlock(cw_py_guard *guard) {
    cw_py_graph_unlock(guard);
    Py_DECREF(guard->graph);
}

static int join(capture *self, cw_py_stream *stream) {
    cw_py_guard guard;
    if (lock(self, &guard))
        return -1;
    int status = CW_RUN(cw_capture_join(guard.graph->graph, stream->stream));
    if (status == 0 && self->streams && !stream->capture &&
        (status = PyList_Append(self->streams, (PyObject *)stream)) == 0)
        stream->capture = (PyObject *)self;
    unlock(&guard);
    return status;
}

static cw_py_stream *redirect(capture *self, cw_py_stream *stream) {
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
        return (cw_py_stream *)Py_NewRef(origin_of(self));
    if (stream->capture != (PyObject *)self && join(self, stream))
        return NULL;
    return (cw_py_stream *)Py_NewRef(stream);
}

// Gives the innermost block's capture as a new reference, or NULL.
static int find_current(capture **current) {
    PyObject *found = NULL;
    int status = cw_py_captures ? PyContextVar_Get(innermost, NULL, &found) : 0;
    // A task that was started in a block may outlast it.
    if (found && (found == Py_None || !((capture *)found)->graph))
        Py_CLEAR(found);
    *current = (capture *)found;
    return status;
}

cw_py_stream *cw_py_capture_redirect(cw_py_stream *stream) {
    capture *current = NULL;
    if (find_current(&current))
        Py_CLEAR(stream);
    else if (current)
        Py_SETREF(stream, redirect(current, stream));
    Py_XDECREF(current);
    return stream;
}

int cw_py_capture_refuse(const char *what) {
    capture *current = NULL;
    int status = find_current(&current);
    if (current)
        status = cw_py_check(cw_capture_refuse(what));
    Py_XDECREF(current);
    return status;
}

PyObject *cw_py_capture_add(cw_py_stream *stream, cw_node_kind kind, PyObject *params) {
    cw_py_node_draft draft;
    cw_py_guard guard;
    PyObject *node = NULL;
    int status = cw_py_node_draft_init(&draft, kind, params, stream->stream->context);
    if (status == 0 && !stream->capture)
        cw_py_check(cw_capture_fail_ended());
    else if (status == 0 && lock((capture *)stream->capture, &guard) == 0) {
        node = cw_py_node_adopt(&guard, CW_WITHOUT_GIL(cw_capture_add(
                                            guard.graph->graph, stream->stream, &draft.core)));
        unlock(&guard);
    }
    cw_py_node_draft_clear(&draft);
    Py_XDECREF(params);
    return node;
}

static bool is_recorded(const cw_stream *stream) {
    return stream->wrapper && ((cw_py_stream *)stream->wrapper)->capture;
}

static int record(cw_stream *stream, cw_node_kind kind, PyObject *params) {
    PyObject *node = cw_py_capture_add(stream->wrapper, kind, params);
    Py_XDECREF(node);
    return node ? 0 : -1;
}

static int record_copy(cw_py_array *dst, cw_py_array *src, cw_stream *stream) {
    return record(stream, CW_NODE_MEMCPY, Py_BuildValue("{sOsO}", "dst", dst, "src", src));
}

static int record_copy_of_overlap(cw_py_array *dst, cw_py_array *src, cw_stream *stream) {
    cw_view view;
    int64_t strides[CW_MAX_DIMS];
    if (CW_RUN(cw_view_allocate_like(&view, strides, &dst->view.layout, stream)))
        return -1;
    cw_py_array *between = cw_py_array_new(&view, dst->dtype, true);
    CW_DO(cw_allocation_release(view.allocation));
    int status = !between || record_copy(between, src, stream) || record_copy(dst, between, stream);
    Py_XDECREF(between);
    return status ? -1 : 0;
}

int cw_py_copy_view(cw_py_array *dst, const cw_view *src, const cw_py_array *source,
                    cw_stream *stream) {
    if (!is_recorded(stream) || !source || cw_py_array_context(dst) != src->allocation->context ||
        cw_layout_bytes(&src->layout) == 0 || cw_view_is_same(&dst->view, src))
        return CW_RUN(cw_copy_view(&dst->view, src, stream));
    int shares = cw_py_views_share_bytes(&dst->view, src);
    cw_py_array *from =
        shares < 0 ? NULL : cw_py_array_derive(source, src, dst->dtype, source->writeable);
    int status = from ? (shares ? record_copy_of_overlap : record_copy)(dst, from, stream) : -1;
    Py_XDECREF(from);
    return status;
}

int cw_py_fill_view(cw_py_array *dst, void *item, cw_stream *stream) {
    const cw_layout *layout = &dst->view.layout;
    if (!is_recorded(stream) || layout->itemsize > CW_FILL_BYTES || cw_layout_bytes(layout) == 0)
        return CW_RUN(cw_fill_view(&dst->view, item, stream));
    PyObject *value = PyArray_Scalar(item, dst->dtype, NULL);
    return record(stream, CW_NODE_MEMSET, Py_BuildValue("{sOsN}", "dst", dst, "value", value));
}

static PyObject *capture_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *device = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$O:capture", (char *[]){"device", NULL},
                                     &device))
        return NULL;
    if (!innermost && !(innermost = PyContextVar_New("cudawrap.capture", Py_None)))
        return NULL;
    capture *self = (capture *)type->tp_alloc(type, 0);
    if (self)
        self->device = Py_NewRef(device);
    return (PyObject *)self;
}

// Ends the driver's capture, and leaves the block's variables alone.
static int stop(capture *self, bool keeps) {
    cw_py_graph *graph = self->graph;
    PyObject *streams = self->streams;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(streams); i++)
        ((cw_py_stream *)PyList_GET_ITEM(streams, i))->capture = NULL;
    self->graph = NULL;
    self->streams = NULL;
    cw_py_captures--;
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
    ((cw_py_stream *)origin)->capture = (PyObject *)self;
    cw_py_captures++;
    return 0;
}

// Makes the capture and its stream those of the innermost block.
static int open_block(capture *self, PyObject *origin) {
    Py_CLEAR(self->outer);
    if (PyContextVar_Get(innermost, NULL, &self->outer) || set_innermost((PyObject *)self))
        return -1;
    PyObject *entered = cw_py_scope_enter(origin, NULL);
    Py_XDECREF(entered);
    if (!entered)
        set_innermost(self->outer);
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
    PyObject *left = set_innermost(self->outer) ? NULL : cw_py_scope_exit(NULL, NULL);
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
    .tp_doc = "capture(*, device=None)\n--\n\n"
              "`with capture() as graph:` records the block's launches, fills and copies, on any\n"
              "stream, and runs none of them. It makes a private stream current, on which other\n"
              "libraries' work is recorded too. If the block raises, the graph is closed.",
    .tp_basicsize = sizeof(capture),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = capture_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
};
