#include "py/graph/node_builders.h"

#include "core/interop/foreign_sync.h"
#include "py/array/exchange.h"
#include "py/base/dtype.h"
#include "py/base/host.h"
#include "py/base/overlap.h"
#include "py/device/event.h"
#include "py/device/scope.h"
#include "py/graph/host_node.h"
#include "py/launch/launch.h"

typedef struct {
    cw_py_node_draft *draft;
    PyObject *params;
    cw_context *context;
    PyObject *extra; // for the owner; the builder may set it
} order;

static PyObject *param(const order *wanted, const char *name) {
    return PyDict_GetItemString(wanted->params, name);
}

static int refuse_type(const char *name, const char *takes, PyObject *value) {
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %s", name, takes, Py_TYPE(value)->tp_name);
    return -1;
}

static int check_context(const char *name, const cw_context *its, const cw_context *graphs) {
    if (its == graphs)
        return 0;
    if (its->ordinal == graphs->ordinal)
        PyErr_Format(PyExc_ValueError, "%s is in another context than the graph", name);
    else
        PyErr_Format(PyExc_ValueError, "%s is on device %d, but the graph is on device %d", name,
                     its->ordinal, graphs->ordinal);
    return -1;
}

// Their producers have ordered only this stream, and a replay may be on any.
static int note_imports(PyObject *kept, cw_stream *stream) {
    for (Py_ssize_t i = 0; kept && i < PyList_GET_SIZE(kept); i++) {
        PyObject *item = PyList_GET_ITEM(kept, i);
        if (cw_py_is_array(item) &&
            CW_RUN(cw_foreign_record_writes(cw_py_array_access((cw_py_array *)item, true), stream)))
            return -1;
    }
    return 0;
}

static int build_kernel(order *wanted) {
    PyObject *given = param(wanted, "launch"), *values = param(wanted, "args");
    if (!Py_IS_TYPE(given, &cw_py_launch_type))
        return refuse_type("launch", "a Launch, as from kernel[grid, block] or kernel.forall(n)",
                           given);
    cw_py_launch *launch = (cw_py_launch *)given;
    cw_py_stream *stream = cw_py_pick_stream_in(NULL, wanted->context, NULL);
    if (!stream)
        return -1;
    cw_arguments *arguments = &wanted->draft->arguments;
    wanted->draft->is_packed = true;
    int status = cw_arguments_pack(arguments, launch->kernel, stream, &PyTuple_GET_ITEM(values, 0),
                                   (size_t)PyTuple_GET_SIZE(values));
    // In a capture the import has seen to that.
    if (status == 0 && !stream->capture)
        status = note_imports(arguments->kept, stream->stream);
    Py_DECREF(stream);
    if (status == 0 && arguments->host_arrays) {
        PyErr_Format(PyExc_TypeError,
                     "in a graph, %U can't take a NumPy array, since that would need copies "
                     "around it; pass a device array, and copy with add_memcpy",
                     launch->kernel->name);
        status = -1;
    }
    wanted->extra = Py_XNewRef(arguments->kept);
    return status || cw_py_launch_prepare(launch, wanted->context, &arguments->launch)
               ? -1
               : CW_RUN(cw_node_draft_kernel(&wanted->draft->core, &arguments->launch));
}

typedef struct {
    cw_view view;
    PyArray_Descr *dtype;
    PyObject *alias; // a view of a NumPy array, whose shape no other thread can change
} side;

static int read_array(const order *wanted, const char *name, bool writes, side *found) {
    cw_py_array *array = (cw_py_array *)param(wanted, name);
    found->view = array->view;
    found->dtype = array->dtype;
    if (check_context(name, cw_py_array_context(array), wanted->context))
        return -1;
    return writes ? cw_py_array_check_writeable(array) : 0;
}

static int read_side(const order *wanted, const char *name, bool writes, side *found) {
    PyObject *value = param(wanted, name);
    if (cw_py_is_array(value))
        return read_array(wanted, name, writes, found);
    if (!PyArray_Check(value))
        return refuse_type(name, "an Array or a NumPy array", value);
    if (cw_py_refuse_masked(value) ||
        (writes && PyArray_FailUnlessWriteable((PyArrayObject *)value, name)) ||
        !(found->alias = PyArray_View((PyArrayObject *)value, NULL, &PyArray_Type)))
        return -1;
    PyArrayObject *host = (PyArrayObject *)found->alias;
    found->view = (cw_view){NULL, (uintptr_t)PyArray_DATA(host), cw_py_host_layout(host)};
    found->dtype = PyArray_DESCR(host);
    PyArray_Descr *native = cw_py_dtype_for_device(found->dtype);
    Py_XDECREF(native);
    return native ? 0 : -1;
}

static int check_sides(const side *dst, const side *src) {
    if (!PyArray_EquivTypes(dst->dtype, src->dtype)) {
        PyErr_Format(PyExc_TypeError,
                     "a memcpy node neither converts nor swaps bytes, but dst has dtype %S and src "
                     "%S",
                     dst->dtype, src->dtype);
        return -1;
    }
    if (cw_py_check_match(&dst->view.layout, dst->dtype, &src->view.layout, src->dtype,
                          "add_memcpy"))
        return -1;
    int shares = cw_py_views_share_bytes(&dst->view, &src->view);
    if (shares == 1)
        PyErr_SetString(PyExc_ValueError, "the two sides of a memcpy node overlap; copy through a "
                                          "third array, with two nodes");
    return shares ? -1 : 0;
}

// In a view of some fields, what looks like padding is the other fields.
static int check_whole_records(const side *dst, PyObject *given) {
    PyObject *base = dst->alias ? PyArray_BASE((PyArrayObject *)given) : NULL;
    if (!base || !PyArray_Check(base) || !PyDataType_HASFIELDS(dst->dtype) ||
        !PyDataType_HASFIELDS(PyArray_DESCR((PyArrayObject *)base)) ||
        PyArray_EquivTypes(dst->dtype, PyArray_DESCR((PyArrayObject *)base)))
        return 0;
    int has_gaps = cw_py_dtype_has_gaps(dst->dtype);
    if (has_gaps != 1)
        return has_gaps;
    PyErr_SetString(PyExc_ValueError,
                    "dst is a view of some fields, and a memcpy node would overwrite the others; "
                    "give each field a node of its own");
    return -1;
}

static int build_memcpy(order *wanted) {
    side dst = {0}, src = {0};
    int status =
        read_side(wanted, "dst", true, &dst) || read_side(wanted, "src", false, &src) ||
        check_sides(&dst, &src) || check_whole_records(&dst, param(wanted, "dst")) ||
        CW_RUN(cw_node_draft_copy(&wanted->draft->core, wanted->context, &dst.view, &src.view));
    Py_XDECREF(dst.alias);
    Py_XDECREF(src.alias);
    return status ? -1 : 0;
}

static int build_memset(order *wanted) {
    side dst = {0};
    PyObject *value = param(wanted, "value");
    if (!cw_py_is_array(param(wanted, "dst")))
        return refuse_type("dst", "an Array", param(wanted, "dst"));
    if (cw_py_is_array(value))
        return refuse_type("value", "a scalar on the host", value);
    PyArrayObject *host =
        read_array(wanted, "dst", true, &dst) ? NULL : cw_py_host_from(value, dst.dtype);
    if (host && PyArray_NDIM(host))
        PyErr_SetString(PyExc_ValueError,
                        "a memset node takes one value; for more, use add_memcpy");
    PyArrayObject *item = !host || PyArray_NDIM(host) ? NULL : cw_py_host_item(host, dst.dtype);
    int status =
        item ? CW_RUN(cw_node_draft_fill(&wanted->draft->core, &dst.view, PyArray_DATA(item))) : -1;
    Py_XDECREF(item);
    Py_XDECREF(host);
    return status;
}

// Work with no operands.
static int build_plain(const order *wanted, CUgraphNodeType type, const char *name) {
    cw_node_draft *draft = &wanted->draft->core;
    if (cw_py_check(cw_node_draft_plain(draft, type, NULL, 0)))
        return -1;
    draft->params->name = name;
    draft->params->is_barrier = type != CU_GRAPH_NODE_TYPE_GRAPH;
    draft->params->needs_owner = draft->params->is_barrier && type != CU_GRAPH_NODE_TYPE_EMPTY;
    draft->params->has_variant = type != CU_GRAPH_NODE_TYPE_HOST;
    return 0;
}

static int build_host(order *wanted) {
    PyObject *function = param(wanted, "fn");
    if (!PyCallable_Check(function))
        return refuse_type("fn", "callable", function);
    wanted->extra = cw_py_host_node_new(function, &wanted->draft->core.host);
    return wanted->extra ? build_plain(wanted, CU_GRAPH_NODE_TYPE_HOST, "host function") : -1;
}

static int build_child(order *wanted) {
    PyObject *child = param(wanted, "graph");
    if (!Py_IS_TYPE(child, &cw_py_graph_type))
        return refuse_type("graph", "a Graph", child);
    // A clone, so that no thread holds two graphs' locks, and a graph can be its own child.
    cw_py_node_draft *draft = wanted->draft;
    if (check_context("the child", ((cw_py_graph *)child)->graph->context, wanted->context) ||
        !(draft->snapshot = cw_py_graph_clone((cw_py_graph *)child)))
        return -1;
    draft->core.child = draft->snapshot->graph;
    // The node has a copy, so it does not keep the original alive.
    return PyDict_SetItemString(wanted->params, "graph", Py_None)
               ? -1
               : build_plain(wanted, CU_GRAPH_NODE_TYPE_GRAPH, "child graph");
}

static int build_empty(order *wanted) {
    return build_plain(wanted, CU_GRAPH_NODE_TYPE_EMPTY, "empty");
}

static cw_py_event *read_event(const order *wanted) {
    PyObject *event = param(wanted, "event");
    if (!Py_IS_TYPE(event, &cw_py_event_type)) {
        refuse_type("event", "an Event", event);
        return NULL;
    }
    wanted->draft->core.event = ((cw_py_event *)event)->event->handle;
    return (cw_py_event *)event;
}

static int build_event_record(order *wanted) {
    cw_py_event *event = read_event(wanted);
    if (!event || check_context("the event", event->event->context, wanted->context))
        return -1;
    event->recorded = true;
    Py_CLEAR(event->captured_on);
    return build_plain(wanted, CU_GRAPH_NODE_TYPE_EVENT_RECORD, "event record");
}

static int build_event_wait(order *wanted) {
    cw_py_event *event = read_event(wanted);
    if (!event || cw_py_event_check_real(event))
        return -1;
    return build_plain(wanted, CU_GRAPH_NODE_TYPE_WAIT_EVENT, "event wait");
}

int cw_py_node_draft_init(cw_py_node_draft *draft, cw_node_kind kind, PyObject *params,
                          cw_context *context) {
    static int (*const builders[])(order *) = {
        build_kernel, build_memcpy, build_memset,       build_host,
        build_child,  build_empty,  build_event_record, build_event_wait,
    };
    draft->core.params = NULL;
    draft->owner = NULL;
    draft->snapshot = NULL;
    draft->is_packed = false;
    order wanted = {draft, params, context, NULL};
    if (params && cw_py_check(cw_runtime_check()) == 0 && builders[kind](&wanted) == 0)
        draft->core.params->owner = draft->owner =
            Py_BuildValue("(iOO)", kind, params, wanted.extra ? wanted.extra : Py_None);
    Py_XDECREF(wanted.extra);
    return draft->owner ? 0 : -1;
}

void cw_py_node_draft_clear(cw_py_node_draft *draft) {
    if (draft->core.params)
        CW_DO(cw_node_params_release(draft->core.params));
    if (draft->is_packed)
        cw_arguments_clear(&draft->arguments);
    Py_XDECREF(draft->snapshot);
    Py_XDECREF(draft->owner);
}
