#include "py/graph/host_node.h"

#include "core/base/runtime.h"
#include "core/graph/plain_nodes.h"
#include "py/base/ctypes.h"
#include "py/graph/graph_add.h"

// The driver is given a list: the function, and then the exceptions that it has raised.
static void call_python(void *list) {
    if (cw_runtime_leaks() || !Py_IsInitialized())
        return;
    // Set for as long as there is a thread state, since dropping that can free things too.
    cw_runtime_set_in_callback(true);
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *function = PySequence_GetItem(list, 0), *result = PyObject_CallNoArgs(function);
    if (!result && PyList_Append(list, result = cw_py_take_exception()))
        PyErr_WriteUnraisable(NULL);
    Py_DECREF(result);
    Py_DECREF(function);
    PyGILState_Release(gil);
    cw_runtime_set_in_callback(false);
}

static void call_pointer(void *function) {
    if (cw_runtime_leaks())
        return;
    cw_runtime_set_in_callback(true);
    ((CUhostFn)function)(NULL);
    cw_runtime_set_in_callback(false);
}

static int read_pointer(PyObject *function, void **address) {
    PyObject *types = PyObject_GetAttrString(function, "argtypes");
    Py_ssize_t count = !types ? -1 : types == Py_None ? 0 : PyObject_Length(types);
    Py_XDECREF(types);
    Py_buffer stored;
    if (count < 0 || PyObject_GetBuffer(function, &stored, PyBUF_SIMPLE))
        return -1;
    *address = *(void **)stored.buf;
    PyBuffer_Release(&stored);
    if (count > 1)
        PyErr_Format(PyExc_TypeError,
                     "a host node's function pointer takes no argument, or one pointer, which is "
                     "null; this one takes %zd",
                     count);
    else if (!*address)
        PyErr_SetString(PyExc_ValueError, "this function pointer is null");
    return PyErr_Occurred() ? -1 : 0;
}

// Fills in the driver's parameters, and gives the object that they point to.
static PyObject *describe_call(PyObject *function, CUDA_HOST_NODE_PARAMS *params) {
    void *address = NULL;
    if (cw_py_is_ctypes(function, "_CFuncPtr") && read_pointer(function, &address))
        return NULL;
    PyObject *list = Py_BuildValue("[O]", function);
    *params = address ? (CUDA_HOST_NODE_PARAMS){call_pointer, address}
                      : (CUDA_HOST_NODE_PARAMS){call_python, list};
    return list;
}

static int build_host(cw_py_node_draft *draft) {
    PyObject *function = cw_py_node_param(draft, "fn");
    if (!PyCallable_Check(function))
        return cw_py_node_refuse_type("fn", "callable", function);
    draft->extra = describe_call(function, &draft->core.host);
    return draft->extra ? cw_py_node_draft_plain(draft, &cw_host_node_kind, "host function") : -1;
}

static int pass_on_failures(PyObject *list, cw_py_stream *stream) {
    while (PyList_GET_SIZE(list) > 1) {
        PyObject *exception = PyObject_CallMethod(list, "pop", "i", 1);
        if (!exception)
            return -1;
        cw_py_raise_exception(exception);
        cw_py_stream_keep_failure(stream);
    }
    return 0;
}

static PyObject *add_host(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return cw_py_graph_parse_and_add(self, args, kwargs, &cw_py_host_builder, "O|$O:add_host",
                                     (char *[]){"fn", "after", NULL});
}

const cw_py_node_builder cw_py_host_builder = {
    .method = {"add_host", CW_METHOD(add_host), CW_KEYWORDS, NULL},
    .build = build_host,
    .after_replay = pass_on_failures,
};
