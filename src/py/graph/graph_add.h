// What Graph's add_ methods share.
#pragma once

#include "py/graph/graph.h"
#include "py/graph/node_draft.h"

// Gives the Node. `given` is the argument `after`, or NULL. Takes over the reference to `params`,
// which may be NULL.
PyObject *cw_py_graph_add(cw_py_graph *self, const cw_py_node_builder *builder, PyObject *params,
                          PyObject *given);
// For a method with up to two other arguments. `names` ends with "after".
PyObject *cw_py_graph_parse_and_add(cw_py_graph *self, PyObject *args, PyObject *kwargs,
                                    const cw_py_node_builder *builder, const char *format,
                                    char **names);
