// Graph, Node and GraphExec.
#pragma once

#include "core/graph/graph.h"
#include "py/base/common.h"

typedef struct cw_py_graph {
    PyObject_HEAD
    cw_graph *graph;
    struct cw_py_graph *root; // owned; NULL unless this is an embedded graph
    // The root's: each node's address, embedded ones too, and the owner of its work. Held here and
    // not by the works, so that the collector can see cycles.
    PyObject *owners;
    PyObject *weak_references;
} cw_py_graph;

// Names a node, which may be gone. The graph holds none of these, so they make no cycle.
typedef struct {
    PyObject_HEAD
    cw_py_graph *graph;
    uint64_t id;
} cw_py_node;

extern PyTypeObject cw_py_graph_type, cw_py_node_type, cw_py_graph_exec_type;

// The graph's lock, held while Python objects and the core's record are changed together.
typedef struct {
    cw_py_graph *graph;
    cw_entry entry;
    PyObject *dropped; // let go after the lock, since that can run any code
} cw_py_guard;

int cw_py_graph_lock(cw_py_graph *self, cw_py_guard *guard);
// The same, but refuses a graph that is still being captured, saying that it can't be `verbed`.
int cw_py_graph_lock_complete(cw_py_graph *self, cw_py_guard *guard, const char *verbed);
void cw_py_graph_unlock(cw_py_guard *guard);

// Takes over the reference, or raises if the core gave none. `root` is NULL unless it is embedded.
cw_py_graph *cw_py_graph_wrap(cw_graph *graph, cw_py_graph *root);
cw_py_graph *cw_py_graph_clone(cw_py_graph *self);
// `given` is the stream argument, or NULL.
PyObject *cw_py_graph_launch_on(cw_py_graph *self, PyObject *given);

// These need the lock.
// Keeps the owners of a node that has been added, and gives its Node.
PyObject *cw_py_node_adopt(cw_py_guard *guard, const cw_node *node);
// Keeps just the owners that are needed now that the node at this address has changed or gone.
int cw_py_graph_update_owners(cw_py_guard *guard, const cw_node *node, bool is_gone,
                              bool had_child);

PyObject *cw_py_node_new(cw_py_graph *graph, const cw_node *node);
// A list of Nodes for a list of the core's.
PyObject *cw_py_node_list(cw_py_graph *graph, const cw_vector *nodes);
// The node that the object names in this graph, or NULL with the reason.
cw_node *cw_py_node_resolve(PyObject *object, const cw_py_graph *graph);

// These take the lock themselves.
// Raises unless the object is a Node that is still in its graph.
int cw_py_node_check(PyObject *object);
// Changes the parameters that the dict, which may be NULL, names.
int cw_py_node_update(cw_py_node *self, PyObject *changes);
PyObject *cw_py_graph_exec_new(cw_py_graph *graph, PyObject *ignored);
