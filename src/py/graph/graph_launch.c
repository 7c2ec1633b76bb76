#include "py/graph/graph_launch.h"

#include "core/base/runtime.h"
#include "core/graph/replay.h"
#include "core/order/stream_sync.h"
#include "py/device/callback.h"
#include "py/device/scope.h"
#include "py/device/watch.h"
#include "py/graph/node_draft.h"

// `kept` is the stream, and then the owners.
static PyObject *finish_replay(PyObject *kept, PyObject *Py_UNUSED(ignored)) {
    CW_HOLD_MODULE_LOCK();
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(kept); i++) {
        PyObject *owner = PyTuple_GET_ITEM(kept, i);
        const cw_py_node_builder *builder = cw_py_node_builder_of(owner);
        if (builder->after_replay &&
            builder->after_replay(PyTuple_GET_ITEM(owner, CW_OWNER_EXTRA),
                                  (cw_py_stream *)PyTuple_GET_ITEM(kept, 0)))
            return NULL;
    }
    Py_RETURN_NONE;
}

static int keep_until_done(cw_py_stream *stream, const cw_vector *owners) {
    static PyMethodDef method = {"end_of_graph_launch", finish_replay, METH_NOARGS, NULL};
    PyObject *kept = PyTuple_New((Py_ssize_t)owners->count + 1);
    if (!kept)
        return -1;
    PyTuple_SET_ITEM(kept, 0, Py_NewRef(stream));
    for (size_t i = 0; i < owners->count; i++) {
        PyObject *owner = CW_ITEMS(owners, PyObject *)[i];
        const cw_py_node_builder *builder = cw_py_node_builder_of(owner);
        PyTuple_SET_ITEM(kept, i + 1, Py_NewRef(owner));
        if (builder->on_replay)
            builder->on_replay(PyTuple_GET_ITEM(owner, CW_OWNER_EXTRA), stream);
    }
    PyObject *function = PyCFunction_New(&method, kept);
    int status = function ? cw_py_call_after_stream(stream, function, false) : -1;
    Py_XDECREF(function);
    Py_DECREF(kept);
    return status;
}

int cw_py_graph_run(cw_py_graph *self, cw_py_stream *stream) {
    cw_py_guard guard;
    if (cw_py_graph_lock_complete(self, &guard, "launched"))
        return -1;
    int state = CW_RUN(cw_replay_launch(self->graph, stream->stream));
    if (state == 1 && (state = keep_until_done(stream, cw_replay_owners(self->graph))))
        CW_DO(cw_replay_wait(self->graph));
    cw_py_graph_unlock(&guard);
    if (state == 0 && cw_runtime_waits_for_launches())
        state = CW_RUN(cw_stream_synchronize(stream->stream)) ? -1 : cw_py_after_wait(NULL);
    return state;
}

PyObject *cw_py_graph_launch_on(cw_py_graph *self, PyObject *given) {
    cw_py_stream *stream = cw_py_pick_stream_in(given, self->graph->context, NULL);
    int status = stream ? cw_py_graph_run(self, stream) : -1;
    Py_XDECREF(stream);
    return cw_py_none_unless(status);
}
