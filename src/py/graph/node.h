// Node's record.
#pragma once

#include "py/graph/graph.h"

// Names a node, which may be gone. The graph holds none of these, so they make no cycle.
typedef struct {
    PyObject_HEAD
    cw_py_graph *graph;
    uint64_t id;
} cw_py_node;

extern PyTypeObject cw_py_node_type;

// These need the graph's lock.
// Keeps the owners of a node that has been added, or raises if it is NULL, and gives its Node.
PyObject *cw_py_node_adopt(cw_py_guard *guard, const cw_node *node);
PyObject *cw_py_node_new(cw_py_graph *graph, const cw_node *node);
// A list of Nodes for a list of the core's.
PyObject *cw_py_node_list(cw_py_graph *graph, const cw_vector *nodes);
// The node that the object names in this graph, or NULL with the reason.
cw_node *cw_py_node_resolve(PyObject *object, const cw_py_graph *graph);
// Appends those of a tuple.
int cw_py_node_resolve_all(const cw_py_graph *graph, PyObject *tuple, cw_vector *nodes);

// These take the lock themselves.
// Raises unless the object is a Node that is still in its graph.
int cw_py_node_check(PyObject *object);
// Gives the node with its graph locked, or NULL.
cw_node *cw_py_node_lock(cw_py_node *self, cw_py_guard *guard);
