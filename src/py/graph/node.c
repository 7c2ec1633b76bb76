#include "py/graph/node.h"

#include "core/graph/graph.h"

PyObject *cw_py_node_new(cw_py_graph *graph, const cw_node *node) {
    cw_py_node *self = (cw_py_node *)PyType_GenericAlloc(&cw_py_node_type, 0);
    if (self) {
        self->graph = (cw_py_graph *)Py_NewRef(graph);
        self->id = node->id;
    }
    return (PyObject *)self;
}

PyObject *cw_py_node_list(cw_py_graph *graph, const cw_vector *nodes) {
    PyObject *list = PyList_New((Py_ssize_t)nodes->count);
    for (size_t i = 0; list && i < nodes->count; i++) {
        PyObject *node = cw_py_node_new(graph, CW_NODES(nodes)[i]);
        PyList_SET_ITEM(list, i, node);
        if (!node)
            Py_CLEAR(list);
    }
    return list;
}

static int check_type(PyObject *object) {
    if (Py_IS_TYPE(object, &cw_py_node_type))
        return 0;
    PyErr_Format(PyExc_TypeError, "expected a Node, not %s", Py_TYPE(object)->tp_name);
    return -1;
}

cw_node *cw_py_node_resolve(PyObject *object, const cw_py_graph *graph) {
    if (check_type(object))
        return NULL;
    const cw_py_node *self = (cw_py_node *)object;
    const cw_graph *own = self->graph->graph;
    cw_node *node = own == graph->graph ? cw_graph_find_id(own, self->id) : NULL;
    if (!node)
        PyErr_Format(PyExc_ValueError,
                     own == graph->graph ? "this node has been removed from its graph"
                                         : "this node belongs to another graph%s",
                     own->id == graph->graph->source ? "; look up its copy with find()" : "");
    return node;
}

int cw_py_node_resolve_all(const cw_py_graph *graph, PyObject *tuple, cw_vector *nodes) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        cw_node *node = cw_py_node_resolve(PyTuple_GET_ITEM(tuple, i), graph);
        if (!node || cw_py_check(cw_vector_append_pointer(nodes, node)))
            return -1;
    }
    return 0;
}

cw_node *cw_py_node_lock(cw_py_node *self, cw_py_guard *guard) {
    if (cw_py_graph_lock(self->graph, guard))
        return NULL;
    cw_node *node = cw_py_node_resolve((PyObject *)self, self->graph);
    if (!node)
        cw_py_graph_unlock(guard);
    return node;
}

int cw_py_node_check(PyObject *object) {
    cw_py_guard guard;
    if (check_type(object) || !cw_py_node_lock((cw_py_node *)object, &guard))
        return -1;
    cw_py_graph_unlock(&guard);
    return 0;
}

PyObject *cw_py_node_adopt(cw_py_guard *guard, const cw_node *node) {
    if (!node)
        return cw_py_raise();
    return cw_py_graph_keep_owners(guard, node) ? NULL : cw_py_node_new(guard->graph, node);
}

static PyObject *compare(cw_py_node *self, PyObject *object, int operation) {
    if (!Py_IS_TYPE(object, &cw_py_node_type) || (operation != Py_EQ && operation != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    const cw_py_node *other = (cw_py_node *)object;
    bool same = self->graph->graph == other->graph->graph && self->id == other->id;
    return PyBool_FromLong(same == (operation == Py_EQ));
}

static Py_hash_t hash(cw_py_node *self) {
    return (Py_hash_t)((self->id + (self->graph->graph->id << 24)) & PY_SSIZE_T_MAX);
}

static int traverse(cw_py_node *self, visitproc visit, void *arg) {
    Py_VISIT(self->graph);
    return 0;
}

static void dealloc(cw_py_node *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF(self->graph);
    PyObject_GC_Del(self);
}

PyTypeObject cw_py_node_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Node",
    .tp_basicsize = sizeof(cw_py_node),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_richcompare = (richcmpfunc)compare,
    .tp_hash = (hashfunc)hash,
};
