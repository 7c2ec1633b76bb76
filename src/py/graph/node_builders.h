// The arguments of a graph's add_ methods, checked and turned into a node's work.
#pragma once

#include "py/arguments/arguments.h"
#include "py/graph/graph.h"

typedef enum {
    CW_NODE_KERNEL,
    CW_NODE_MEMCPY,
    CW_NODE_MEMSET,
    CW_NODE_HOST,
    CW_NODE_CHILD,
    CW_NODE_EMPTY,
    CW_NODE_EVENT_RECORD,
    CW_NODE_EVENT_WAIT,
} cw_node_kind;

// A work's owner is a tuple of these.
enum {
    CW_OWNER_KIND,
    CW_OWNER_PARAMS, // a dict of the arguments by name
    CW_OWNER_EXTRA,  // the objects made for a kernel's arguments, or what a host function raised
};

typedef struct {
    cw_node_draft core;
    PyObject *owner;
    cw_py_graph *snapshot; // of a child
    bool is_packed;
    cw_arguments arguments;
} cw_py_node_draft;

// `params` has all of the kind's names, and is not changed afterwards. Whether this succeeds or
// not, the recipe must be cleared.
int cw_py_node_draft_init(cw_py_node_draft *draft, cw_node_kind kind, PyObject *params,
                          cw_context *context);
void cw_py_node_draft_clear(cw_py_node_draft *draft);
