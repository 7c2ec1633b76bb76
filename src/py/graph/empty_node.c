#include "py/graph/empty_node.h"

#include "py/graph/graph_add.h"

static int build_empty(cw_py_node_draft *draft) {
    return cw_py_node_draft_plain(draft, &cw_empty_node_kind, "empty");
}

static PyObject *add_empty(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return cw_py_graph_parse_and_add(self, args, kwargs, &cw_py_empty_builder, "|$O:add_empty",
                                     (char *[]){"after", NULL});
}

const cw_py_node_builder cw_py_empty_builder = {
    .method = {"add_empty", CW_METHOD(add_empty), CW_KEYWORDS, NULL},
    .build = build_empty,
};
