#include "py/graph/node_draft.h"

#include "core/base/runtime.h"

PyObject *cw_py_node_param(const cw_py_node_draft *draft, const char *name) {
    return PyDict_GetItemString(draft->params, name);
}

int cw_py_node_refuse_type(const char *name, const char *takes, PyObject *value) {
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %s", name, takes, Py_TYPE(value)->tp_name);
    return -1;
}

int cw_py_node_check_context(const char *name, const cw_context *its, const cw_context *graphs) {
    if (its == graphs)
        return 0;
    if (its->ordinal == graphs->ordinal)
        PyErr_Format(PyExc_ValueError, "%s is in another context than the graph", name);
    else
        PyErr_Format(PyExc_ValueError, "%s is on device %d, but the graph is on device %d", name,
                     its->ordinal, graphs->ordinal);
    return -1;
}

int cw_py_node_check_array(const cw_py_node_draft *draft, const char *name, bool writes) {
    cw_py_array *array = (cw_py_array *)cw_py_node_param(draft, name);
    if (cw_py_node_check_context(name, cw_py_array_context(array), draft->context))
        return -1;
    return writes ? cw_py_array_check_writeable(array) : 0;
}

int cw_py_node_draft_plain(cw_py_node_draft *draft, const cw_node_kind *kind, const char *name) {
    if (cw_py_check(cw_node_draft_init(&draft->core, kind, NULL, 0)))
        return -1;
    cw_node_params *params = draft->core.params;
    params->name = name;
    params->is_barrier = kind->type != CU_GRAPH_NODE_TYPE_GRAPH;
    params->needs_owner = params->is_barrier && kind != &cw_empty_node_kind;
    params->has_variant = !kind->set;
    return 0;
}

int cw_py_node_draft_init(cw_py_node_draft *draft, const cw_py_node_builder *builder,
                          PyObject *params, cw_context *context) {
    draft->params = params;
    draft->context = context;
    draft->core.params = NULL;
    draft->extra = draft->snapshot = draft->owner = NULL;
    draft->is_packed = false;
    if (params && cw_py_check(cw_runtime_check()) == 0 && builder->build(draft) == 0)
        draft->core.params->owner = draft->owner =
            Py_BuildValue("(NOO)", PyLong_FromVoidPtr((void *)builder), params,
                          draft->extra ? draft->extra : Py_None);
    return draft->owner ? 0 : -1;
}

void cw_py_node_draft_clear(cw_py_node_draft *draft) {
    if (draft->core.params)
        CW_DO(cw_node_params_release(draft->core.params));
    if (draft->is_packed)
        cw_arguments_clear(&draft->arguments);
    Py_XDECREF(draft->extra);
    Py_XDECREF(draft->snapshot);
    Py_XDECREF(draft->owner);
}

const cw_py_node_builder *cw_py_node_builder_of(PyObject *owner) {
    return PyLong_AsVoidPtr(PyTuple_GET_ITEM(owner, CW_OWNER_BUILDER));
}
