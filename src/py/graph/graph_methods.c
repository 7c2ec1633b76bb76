#include "py/graph/graph.h"

#include "core/graph/edges.h"
#include "core/graph/replay.h"
#include "py/device/device.h"
#include "py/device/scope.h"
#include "py/graph/capture.h"
#include "py/graph/host_node.h"
#include "py/graph/node_builders.h"

static PyObject *graph_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    PyObject *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$O:Graph", (char *[]){"device", NULL},
                                     &device))
        return NULL;
    cw_py_stream *stream = cw_py_name_stream(NULL, device);
    if (!stream)
        return NULL;
    cw_py_graph *self =
        cw_py_graph_wrap(CW_WITHOUT_GIL(cw_graph_create(stream->stream->context)), NULL);
    Py_DECREF(stream);
    return (PyObject *)self;
}

static int traverse(cw_py_graph *self, visitproc visit, void *arg) {
    Py_VISIT(self->root);
    Py_VISIT(self->owners);
    return 0;
}

static void dealloc(cw_py_graph *self) {
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs((PyObject *)self);
    CW_DO(cw_graph_release(self->graph));
    Py_XDECREF(self->owners);
    Py_XDECREF(self->root);
    PyObject_GC_Del(self);
}

// A tuple of the items, so that no Python code need run under the lock.
static PyObject *freeze(PyObject *iterable, const char *expected) {
    PyObject *items = PySequence_Fast(iterable, expected);
    if (items)
        Py_SETREF(items, PySequence_Tuple(items));
    return items;
}

static int resolve_all(const cw_py_graph *self, PyObject *tuple, cw_vector *nodes) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        cw_node *node = cw_py_node_resolve(PyTuple_GET_ITEM(tuple, i), self);
        if (!node || cw_py_check(cw_vector_append_pointer(nodes, node)))
            return -1;
    }
    return 0;
}

static PyObject *place(cw_py_graph *self, const cw_node_draft *draft, PyObject *after) {
    cw_py_guard guard;
    if (cw_py_graph_lock_complete(self, &guard, "edited"))
        return NULL;
    cw_vector nodes = {0};
    PyObject *node = NULL;
    if (!after || resolve_all(self, after, &nodes) == 0)
        node = cw_py_node_adopt(
            &guard, CW_WITHOUT_GIL(cw_graph_add(self->graph, draft, &nodes, !after, 0)));
    cw_py_graph_unlock(&guard);
    free(nodes.items);
    return node;
}

// Takes over the reference to `params`, which may be NULL.
static PyObject *add(cw_py_graph *self, cw_node_kind kind, PyObject *params, PyObject *given) {
    cw_py_node_draft draft;
    PyObject *after = NULL, *node = NULL;
    if (cw_py_node_draft_init(&draft, kind, params, self->graph->context) == 0 &&
        (!cw_py_is_given(given) || (after = freeze(given, "after must be a list of nodes"))))
        node = place(self, &draft.core, after);
    cw_py_node_draft_clear(&draft);
    Py_XDECREF(after);
    Py_XDECREF(params);
    return node;
}

static PyObject *add_kernel(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    PyObject *launch = NULL, *after = NULL, *head = PyTuple_GetSlice(args, 0, 1);
    int parsed =
        head && PyArg_ParseTupleAndKeywords(head, kwargs, "O|$O:add_kernel",
                                            (char *[]){"launch", "after", NULL}, &launch, &after);
    Py_XDECREF(head);
    if (!parsed)
        return NULL;
    PyObject *values = PyTuple_GetSlice(args, 1, PY_SSIZE_T_MAX);
    return add(self, CW_NODE_KERNEL, Py_BuildValue("{sOsN}", "launch", launch, "args", values),
               after);
}

// For the kinds that take up to two arguments. `names` ends with "after".
static PyObject *parse_and_add(cw_py_graph *self, PyObject *args, PyObject *kwargs,
                               cw_node_kind kind, const char *format, char **names) {
    PyObject *values[3] = {0};
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, format, names, values, values + 1, values + 2))
        return NULL;
    PyObject *params = PyDict_New();
    size_t count = 0;
    for (; names[count + 1]; count++)
        if (params && PyDict_SetItemString(params, names[count], values[count]))
            Py_CLEAR(params);
    return add(self, kind, params, values[count]);
}

static PyObject *add_memcpy(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_MEMCPY, "OO|$O:add_memcpy",
                         (char *[]){"dst", "src", "after", NULL});
}

static PyObject *add_memset(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_MEMSET, "OO|$O:add_memset",
                         (char *[]){"dst", "value", "after", NULL});
}

static PyObject *add_host(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_HOST, "O|$O:add_host",
                         (char *[]){"fn", "after", NULL});
}

static PyObject *add_child(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_CHILD, "O|$O:add_child",
                         (char *[]){"graph", "after", NULL});
}

static PyObject *add_empty(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_EMPTY, "|$O:add_empty",
                         (char *[]){"after", NULL});
}

static PyObject *add_event_record(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_EVENT_RECORD, "O|$O:add_event_record",
                         (char *[]){"event", "after", NULL});
}

static PyObject *add_event_wait(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return parse_and_add(self, args, kwargs, CW_NODE_EVENT_WAIT, "O|$O:add_event_wait",
                         (char *[]){"event", "after", NULL});
}

// The ends of all the pairs, in one tuple.
static PyObject *flatten(PyObject *given) {
    const char *expected = "edges are given as a list of (from, to) pairs of nodes";
    PyObject *pairs = freeze(given, expected);
    PyObject *ends = pairs ? PyTuple_New(2 * PyTuple_GET_SIZE(pairs)) : NULL;
    for (Py_ssize_t i = 0; ends && i < PyTuple_GET_SIZE(pairs); i++) {
        PyObject *pair = freeze(PyTuple_GET_ITEM(pairs, i), expected);
        if (pair && PyTuple_GET_SIZE(pair) == 2) {
            PyTuple_SET_ITEM(ends, 2 * i, Py_NewRef(PyTuple_GET_ITEM(pair, 0)));
            PyTuple_SET_ITEM(ends, 2 * i + 1, Py_NewRef(PyTuple_GET_ITEM(pair, 1)));
        } else {
            if (pair)
                PyErr_SetString(PyExc_ValueError, expected);
            Py_CLEAR(ends);
        }
        Py_XDECREF(pair);
    }
    Py_XDECREF(pairs);
    return ends;
}

static PyObject *change_edges(cw_py_graph *self, PyObject *pairs,
                              int (*change)(cw_graph *, const cw_vector *)) {
    PyObject *ends = flatten(pairs);
    cw_py_guard guard;
    cw_vector nodes = {0};
    int status = ends ? cw_py_graph_lock_complete(self, &guard, "edited") : -1;
    if (status == 0) {
        status = resolve_all(self, ends, &nodes) || CW_RUN(change(self->graph, &nodes));
        cw_py_graph_unlock(&guard);
    }
    free(nodes.items);
    Py_XDECREF(ends);
    return cw_py_none_unless(status);
}

static PyObject *add_dependencies(cw_py_graph *self, PyObject *pairs) {
    return change_edges(self, pairs, cw_edges_add);
}

static PyObject *remove_dependencies(cw_py_graph *self, PyObject *pairs) {
    return change_edges(self, pairs, cw_edges_remove);
}

static PyObject *remove_node(cw_py_graph *self, PyObject *given) {
    cw_py_guard guard;
    if (cw_py_graph_lock_complete(self, &guard, "edited"))
        return NULL;
    cw_node *node = cw_py_node_resolve(given, self);
    bool had_child = node && node->child;
    int status = !node || CW_RUN(cw_graph_remove(self->graph, node)) ||
                 cw_py_graph_update_owners(&guard, node, true, had_child);
    cw_py_graph_unlock(&guard);
    return cw_py_none_unless(status);
}

cw_py_graph *cw_py_graph_clone(cw_py_graph *self) {
    cw_py_guard guard;
    if (cw_py_graph_lock_complete(self, &guard, "copied"))
        return NULL;
    cw_py_graph *clone = cw_py_graph_wrap(CW_WITHOUT_GIL(cw_graph_clone(self->graph)), NULL);
    cw_py_graph_unlock(&guard);
    return clone;
}

static PyObject *clone_graph(cw_py_graph *self, PyObject *Py_UNUSED(ignored)) {
    return (PyObject *)cw_py_graph_clone(self);
}

static PyObject *find(cw_py_graph *self, PyObject *given) {
    cw_py_guard guard;
    if (cw_py_node_check(given) || cw_py_graph_lock(self, &guard))
        return NULL;
    const cw_py_node *original = (cw_py_node *)given;
    const cw_node *node = cw_graph_find_id(self->graph, original->id);
    PyObject *found = NULL;
    if (original->graph->graph->id != self->graph->source)
        PyErr_SetString(PyExc_ValueError, "this graph is not a clone of that node's graph");
    else if (!node)
        PyErr_SetString(PyExc_ValueError, "that node is not in this clone: it was added after the "
                                          "cloning, or its copy has been removed");
    else
        found = cw_py_node_new(self, node);
    cw_py_graph_unlock(&guard);
    return found;
}

static int close_locked(cw_graph *graph) {
    if (graph->parent)
        return CW_FAIL(CW_ERROR_VALUE,
                       "a child graph belongs to its node, and can't be closed; remove the node");
    if (graph->capture)
        return CW_FAIL(CW_ERROR_STATE, "a graph can't be closed until its capture has ended");
    cw_graph_close(graph);
    return 0;
}

static PyObject *close_graph(cw_py_graph *self, PyObject *Py_UNUSED(ignored)) {
    cw_py_guard guard = {.graph = self};
    if (CW_RUN(cw_graph_lock_any(self->graph, &guard.entry)))
        return NULL;
    int status =
        CW_RUN(close_locked(self->graph)) || cw_py_graph_update_owners(&guard, NULL, true, true);
    cw_py_graph_unlock(&guard);
    return cw_py_none_unless(status);
}

static int run(cw_py_graph *self, cw_py_stream *stream) {
    cw_py_guard guard;
    if (cw_py_graph_lock_complete(self, &guard, "launched"))
        return -1;
    int state = CW_RUN(cw_replay_launch(self->graph, stream->stream));
    if (state == 1 && (state = cw_py_keep_until_done(stream, cw_replay_owners(self->graph))))
        CW_DO(cw_replay_wait(self->graph));
    cw_py_graph_unlock(&guard);
    if (state == 0 && cw_runtime_waits_for_launches())
        state = CW_RUN(cw_stream_synchronize(stream->stream));
    return state;
}

PyObject *cw_py_graph_launch_on(cw_py_graph *self, PyObject *given) {
    cw_py_stream *stream = cw_py_pick_stream_in(given, self->graph->context, NULL);
    int status = stream ? run(self, stream) : -1;
    Py_XDECREF(stream);
    return cw_py_none_unless(status);
}

static PyObject *launch(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    PyObject *given = NULL, *result = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:launch", (char *[]){"stream", NULL}, &given))
        return NULL;
    cw_py_stream *stream = cw_py_pick_stream_in(given, self->graph->context, NULL);
    if (!stream)
        return NULL;
    if (stream->capture) {
        result = cw_py_capture_add(stream, CW_NODE_CHILD, Py_BuildValue("{sO}", "graph", self));
    } else {
        // Only a whole graph has an executable.
        cw_py_graph *whole = self->root ? cw_py_graph_clone(self) : (cw_py_graph *)Py_NewRef(self);
        result = cw_py_none_unless(!whole || run(whole, stream));
        Py_XDECREF(whole);
    }
    Py_DECREF(stream);
    return result;
}

static int list_nodes(const cw_graph *graph, cw_vector *nodes) {
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (cw_vector_append_pointer(nodes, CW_NODES(&graph->nodes)[i]))
            return -1;
    return 0;
}

static PyObject *query(cw_py_graph *self, void *closure) {
    int (*list)(const cw_graph *, cw_vector *) = closure;
    cw_py_guard guard;
    if (cw_py_graph_lock(self, &guard))
        return NULL;
    cw_vector nodes = {0};
    PyObject *result = CW_RUN(list(self->graph, &nodes)) ? NULL : cw_py_node_list(self, &nodes);
    cw_py_graph_unlock(&guard);
    free(nodes.items);
    return result;
}

static PyObject *get_edges(cw_py_graph *self, void *Py_UNUSED(closure)) {
    PyObject *ends = query(self, cw_edges_list);
    PyObject *edges = ends ? PyList_New(PyList_GET_SIZE(ends) / 2) : NULL;
    for (Py_ssize_t i = 0; edges && i < PyList_GET_SIZE(edges); i++) {
        PyObject *edge =
            PyTuple_Pack(2, PyList_GET_ITEM(ends, 2 * i), PyList_GET_ITEM(ends, 2 * i + 1));
        PyList_SET_ITEM(edges, i, edge);
        if (!edge)
            Py_CLEAR(edges);
    }
    Py_XDECREF(ends);
    return edges;
}

static PyObject *to_dot(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_call("cudawrap._drawing", "to_dot", "(O)", self);
}

static PyObject *to_html(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_call("cudawrap._drawing", "to_html", "(O)", self);
}

static PyObject *repr(cw_py_graph *self) {
    cw_py_guard guard = {.graph = self};
    if (CW_WITHOUT_GIL(cw_graph_lock(self->graph, &guard.entry)))
        return PyUnicode_FromString(cw_runtime_in_callback() ? "<Graph>" : "<closed Graph>");
    size_t count = self->graph->nodes.count;
    cw_py_graph_unlock(&guard);
    return PyUnicode_FromFormat("<Graph of %zu node%s on device %d>", count, count == 1 ? "" : "s",
                                self->graph->context->ordinal);
}

// Each reading of Node.child_graph gives a new object.
static PyObject *compare(cw_py_graph *self, PyObject *other, int operation) {
    if (!Py_IS_TYPE(other, &cw_py_graph_type) || (operation != Py_EQ && operation != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    return PyBool_FromLong((self->graph == ((cw_py_graph *)other)->graph) == (operation == Py_EQ));
}

static Py_hash_t hash(cw_py_graph *self) {
    return (Py_hash_t)self->graph->id;
}

static PyMethodDef methods[] = {
    {"add_kernel", CW_METHOD(add_kernel), CW_KEYWORDS,
     "add_kernel($self, /, launch, *args, after=None)\n--\n\n"
     "Add a node that does launch(*args), with the same checks. The Launch's stream is not used."},
    {"add_memcpy", CW_METHOD(add_memcpy), CW_KEYWORDS,
     "add_memcpy($self, /, dst, src, *, after=None)\n--\n\n"
     "Add a node that copies between Arrays or NumPy arrays of one shape and dtype.\n"
     "A NumPy array is read or written at each replay."},
    {"add_memset", CW_METHOD(add_memset), CW_KEYWORDS,
     "add_memset($self, /, dst, value, *, after=None)\n--\n\n"
     "Add a node that sets each element of the Array to the value."},
    {"add_host", CW_METHOD(add_host), CW_KEYWORDS,
     "add_host($self, /, fn, *, after=None)\n--\n\n"
     "Add a node that calls fn(), or a ctypes function pointer, on the driver's thread.\n"
     "It can't use CUDA. What it raises is raised by the stream's next synchronize()."},
    {"add_child", CW_METHOD(add_child), CW_KEYWORDS,
     "add_child($self, /, graph, *, after=None)\n--\n\n"
     "Add a node that runs a copy of the graph as it now stands."},
    {"add_empty", CW_METHOD(add_empty), CW_KEYWORDS,
     "add_empty($self, /, *, after=None)\n--\n\nAdd a node that only joins its edges."},
    {"add_event_record", CW_METHOD(add_event_record), CW_KEYWORDS,
     "add_event_record($self, /, event, *, after=None)\n--\n\n"
     "Add a node that records the Event at each replay."},
    {"add_event_wait", CW_METHOD(add_event_wait), CW_KEYWORDS,
     "add_event_wait($self, /, event, *, after=None)\n--\n\n"
     "Add a node that waits for the Event, as last recorded before the launch."},
    {"add_dependencies", CW_METHOD(add_dependencies), METH_O,
     "add_dependencies($self, pairs, /)\n--\n\n"
     "Add an edge for each (from, to) pair of nodes; none if one exists or would make a cycle."},
    {"remove_dependencies", CW_METHOD(remove_dependencies), METH_O,
     "remove_dependencies($self, pairs, /)\n--\n\n"
     "Remove the edge of each (from, to) pair of nodes; none if one is missing."},
    {"remove", CW_METHOD(remove_node), METH_O,
     "remove($self, node, /)\n--\n\nRemove the node and its edges."},
    {"clone", CW_METHOD(clone_graph), METH_NOARGS,
     "clone($self, /)\n--\n\nAn independent copy, which uses the same arrays."},
    {"find", CW_METHOD(find), METH_O,
     "find($self, node, /)\n--\n\nThis clone's copy of a node of the original graph."},
    {"instantiate", CW_METHOD(cw_py_graph_exec_new), METH_NOARGS,
     "instantiate($self, /)\n--\n\nA GraphExec, which later edits of this graph do not change."},
    {"launch", CW_METHOD(launch), CW_KEYWORDS,
     "launch($self, /, stream=None)\n--\n\n"
     "Queue the graph as it now stands. In a capture, this gives a child graph's Node."},
    {"to_dot", to_dot, METH_NOARGS, "to_dot($self, /)\n--\n\nThe graph in Graphviz's language."},
    {"close", CW_METHOD(close_graph), METH_NOARGS,
     "close($self, /)\n--\n\n"
     "Let go of all that it holds. Clones, executables and running launches go on."},
    {"_repr_html_", to_html, METH_NOARGS, NULL},
    {NULL},
};

static PyGetSetDef properties[] = {
    {"nodes", (getter)query, NULL, "A list of its nodes, in order of creation.", list_nodes},
    {"root_nodes", (getter)query, NULL, "A list of the nodes that follow no other.",
     cw_edges_roots},
    {"edges", (getter)get_edges, NULL, "A list of its (from, to) pairs of nodes.", NULL},
    {NULL},
};

PyTypeObject cw_py_graph_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Graph",
    .tp_doc =
        "Graph(*, device=None)\n--\n\n"
        "Work that is put together once and launched as a whole.\n"
        "Each add_ method gives a Node, and takes `after`, a list of nodes for it to follow.\n"
        "Left out, that is worked out from the arrays that the nodes read and write.",
    .tp_basicsize = sizeof(cw_py_graph),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(cw_py_graph, weak_references),
    .tp_new = graph_new,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_richcompare = (richcmpfunc)compare,
    .tp_hash = (hashfunc)hash,
    .tp_methods = methods,
    .tp_getset = properties,
};
