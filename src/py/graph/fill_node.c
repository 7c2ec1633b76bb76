#include "py/graph/fill_node.h"

#include "core/graph/fill_node.h"
#include "py/base/host.h"
#include "py/graph/graph_add.h"

static int build_memset(cw_py_node_draft *draft) {
    const cw_py_array *dst = (cw_py_array *)cw_py_node_param(draft, "dst");
    PyObject *value = cw_py_node_param(draft, "value");
    if (!cw_py_is_array((PyObject *)dst))
        return cw_py_node_refuse_type("dst", "an Array", (PyObject *)dst);
    if (cw_py_is_array(value))
        return cw_py_node_refuse_type("value", "a scalar on the host", value);
    PyArrayObject *host =
        cw_py_node_check_array(draft, "dst", true) ? NULL : cw_py_host_from(value, dst->dtype);
    if (host && PyArray_NDIM(host))
        PyErr_SetString(PyExc_ValueError,
                        "a memset node takes one value; for more, use add_memcpy");
    PyArrayObject *item = !host || PyArray_NDIM(host) ? NULL : cw_py_host_item(host, dst->dtype);
    int status =
        item ? CW_RUN(cw_node_draft_fill(&draft->core, &dst->view, PyArray_DATA(item))) : -1;
    Py_XDECREF(item);
    Py_XDECREF(host);
    return status;
}

static PyObject *add_memset(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return cw_py_graph_parse_and_add(self, args, kwargs, &cw_py_memset_builder, "OO|$O:add_memset",
                                     (char *[]){"dst", "value", "after", NULL});
}

const cw_py_node_builder cw_py_memset_builder = {
    .method = {"add_memset", CW_METHOD(add_memset), CW_KEYWORDS, NULL},
    .build = build_memset,
};
