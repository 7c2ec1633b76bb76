#include "py/graph/graph.h"

#include "core/graph/graph.h"

static int lock_and_catch_up(cw_graph *graph, cw_entry *entry) {
    if (cw_graph_lock(graph, entry))
        return -1;
    int status = graph->capture ? cw_graph_adopt_nodes(graph, graph->nodes.count) : 0;
    if (status)
        cw_graph_unlock(graph, entry);
    return status;
}

int cw_py_graph_lock_with(cw_py_graph *self, cw_py_guard *guard,
                          int (*lock)(cw_graph *, cw_entry *)) {
    *guard = (cw_py_guard){.graph = (cw_py_graph *)Py_NewRef(self)};
    int status = CW_RUN(lock(self->graph, &guard->entry));
    if (status)
        Py_DECREF(self);
    return status;
}

int cw_py_graph_lock(cw_py_graph *self, cw_py_guard *guard) {
    return cw_py_graph_lock_with(self, guard, lock_and_catch_up);
}

int cw_py_graph_lock_complete(cw_py_graph *self, cw_py_guard *guard, const char *verbed) {
    if (cw_py_graph_lock(self, guard))
        return -1;
    if (!self->graph->root->capture)
        return 0;
    cw_py_graph_unlock(guard);
    return cw_py_check(
        CW_FAIL(CW_ERROR_STATE, "a graph can't be %s until its capture has ended", verbed));
}

void cw_py_graph_unlock(cw_py_guard *guard) {
    cw_graph_unlock(guard->graph->graph, &guard->entry);
    Py_XDECREF(guard->dropped);
    Py_DECREF(guard->graph);
}

static int keep_all(PyObject *owners, const cw_graph *graph);

// If that fails, the owner is leaked, since the node needs it all the same.
static int keep(PyObject *owners, const cw_node *node) {
    PyObject *owner = node->params ? node->params->owner : NULL;
    PyObject *key = owner && owners ? PyLong_FromVoidPtr((void *)node) : NULL;
    int status = key ? PyDict_SetItem(owners, key, owner) : -(owner != NULL);
    if (status)
        Py_INCREF(owner);
    Py_XDECREF(key);
    return node->child ? keep_all(owners, node->child) | status : status;
}

static int keep_all(PyObject *owners, const cw_graph *graph) {
    int status = 0;
    for (size_t i = 0; i < graph->nodes.count; i++)
        status |= keep(owners, CW_NODES(&graph->nodes)[i]);
    return status;
}

cw_py_graph *cw_py_graph_wrap(cw_graph *graph, cw_py_graph *root) {
    if (!graph)
        return cw_py_raise();
    cw_py_graph *self = (cw_py_graph *)PyType_GenericAlloc(&cw_py_graph_type, 0);
    if (!self) {
        CW_DO(cw_graph_release(graph));
        return NULL;
    }
    self->graph = graph;
    self->root = (cw_py_graph *)Py_XNewRef(root);
    if (!root && (!(self->owners = PyDict_New()) || keep_all(self->owners, graph)))
        Py_CLEAR(self);
    return self;
}

int cw_py_graph_keep_owners(cw_py_guard *guard, const cw_node *node) {
    return keep(cw_py_graph_root(guard->graph)->owners, node);
}

int cw_py_graph_update_owners(cw_py_guard *guard, const cw_node *node, bool is_gone,
                              bool had_child) {
    cw_py_graph *root = cw_py_graph_root(guard->graph);
    if (had_child) {
        PyObject *owners = PyDict_New();
        int status = keep_all(owners, root->graph);
        if (!owners)
            return -1;
        guard->dropped = root->owners;
        root->owners = owners;
        return status;
    }
    PyObject *key = PyLong_FromVoidPtr((void *)node);
    guard->dropped = key ? Py_XNewRef(PyDict_GetItem(root->owners, key)) : NULL;
    int status = is_gone ? 0 : keep(root->owners, node);
    if (is_gone && guard->dropped)
        status = PyDict_DelItem(root->owners, key);
    Py_XDECREF(key);
    return key ? status : -1;
}

cw_py_graph *cw_py_graph_clone(cw_py_graph *self) {
    cw_py_guard guard;
    if (cw_py_graph_lock_complete(self, &guard, "copied"))
        return NULL;
    cw_py_graph *clone = cw_py_graph_wrap(CW_WITHOUT_GIL(cw_graph_clone(self->graph)), NULL);
    cw_py_graph_unlock(&guard);
    return clone;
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

PyTypeObject cw_py_graph_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Graph",
    .tp_basicsize = sizeof(cw_py_graph),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(cw_py_graph, weak_references),
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
};
