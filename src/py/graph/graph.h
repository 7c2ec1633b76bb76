// Graph's record: its lock, and the Python objects that it keeps alive for its nodes.
#pragma once

#include "core/graph/access_map.h"
#include "core/graph/node_params.h"
#include "py/base/common.h"

typedef struct cw_py_graph {
    PyObject_HEAD
    cw_graph *graph;
    struct cw_py_graph *root; // owned; NULL unless this is an embedded graph
    // The root's: each node's address, embedded ones too, and the owner of its params. Held here
    // and not by the params, so that the collector can see cycles.
    PyObject *owners;
    PyObject *weak_references;
} cw_py_graph;

extern PyTypeObject cw_py_graph_type;

static inline cw_py_graph *cw_py_graph_root(cw_py_graph *self) {
    return self->root ? self->root : self;
}

// The graph's lock, held while Python objects and the core's record are changed together.
typedef struct {
    cw_py_graph *graph; // owned
    cw_entry entry;
    PyObject *dropped; // let go after the lock, since that can run any code
} cw_py_guard;

int cw_py_graph_lock(cw_py_graph *self, cw_py_guard *guard);
// The same by way of one of the core's functions, with no search for other libraries' nodes.
int cw_py_graph_lock_with(cw_py_graph *self, cw_py_guard *guard,
                          int (*lock)(cw_graph *, cw_entry *));
// The same as the first, but refuses a graph that is still being captured, saying that it can't be
// `verbed`.
int cw_py_graph_lock_complete(cw_py_graph *self, cw_py_guard *guard, const char *verbed);
void cw_py_graph_unlock(cw_py_guard *guard);

// Takes over the reference, or raises if the core gave none. `root` is NULL unless it is embedded.
cw_py_graph *cw_py_graph_wrap(cw_graph *graph, cw_py_graph *root);
cw_py_graph *cw_py_graph_clone(cw_py_graph *self);

// These need the lock.
int cw_py_graph_keep_owners(cw_py_guard *guard, const cw_node *node);
// Keeps just the owners that are needed now that the node at this address has changed or gone.
int cw_py_graph_update_owners(cw_py_guard *guard, const cw_node *node, bool is_gone,
                              bool had_child);
