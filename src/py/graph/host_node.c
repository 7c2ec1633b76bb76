#include "py/graph/host_node.h"

#include "py/arguments/value_argument.h"
#include "py/device/callback.h"
#include "py/graph/node_builders.h"

// The driver is given a list: the function, and then the exceptions that it has raised.
static void call_python(void *list) {
    if (cw_runtime_leaks() || !Py_IsInitialized())
        return;
    // Set for as long as there is a thread state, since dropping that can free things too.
    cw_runtime_set_in_callback(true);
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallNoArgs(PyList_GET_ITEM((PyObject *)list, 0));
    if (!result && PyList_Append(list, result = cw_py_take_exception()))
        PyErr_WriteUnraisable(NULL);
    Py_DECREF(result);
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

PyObject *cw_py_host_node_new(PyObject *function, CUDA_HOST_NODE_PARAMS *params) {
    void *address = NULL;
    if (cw_py_is_ctypes(function, "_CFuncPtr") && read_pointer(function, &address))
        return NULL;
    PyObject *list = Py_BuildValue("[O]", function);
    *params = address ? (CUDA_HOST_NODE_PARAMS){call_pointer, address}
                      : (CUDA_HOST_NODE_PARAMS){call_python, list};
    return list;
}

// `kept` is the stream, and then the owners.
static PyObject *pass_on_failures(PyObject *kept, PyObject *Py_UNUSED(ignored)) {
    for (Py_ssize_t i = 1; i < PyTuple_GET_SIZE(kept); i++) {
        PyObject *owner = PyTuple_GET_ITEM(kept, i);
        PyObject *list = PyTuple_GET_ITEM(owner, CW_OWNER_EXTRA);
        if (PyLong_AsLong(PyTuple_GET_ITEM(owner, CW_OWNER_KIND)) != CW_NODE_HOST)
            continue;
        while (PyList_GET_SIZE(list) > 1) {
            PyObject *exception = Py_NewRef(PyList_GET_ITEM(list, 1));
            if (PySequence_DelItem(list, 1)) {
                Py_DECREF(exception);
                return NULL;
            }
            cw_py_raise_exception(exception);
            cw_py_stream_keep_failure((cw_py_stream *)PyTuple_GET_ITEM(kept, 0));
        }
    }
    Py_RETURN_NONE;
}

int cw_py_keep_until_done(cw_py_stream *stream, const cw_vector *owners) {
    static PyMethodDef method = {"end_of_graph_launch", pass_on_failures, METH_NOARGS, NULL};
    PyObject *kept = PyTuple_New((Py_ssize_t)owners->count + 1);
    if (!kept)
        return -1;
    PyTuple_SET_ITEM(kept, 0, Py_NewRef(stream));
    for (size_t i = 0; i < owners->count; i++)
        PyTuple_SET_ITEM(kept, i + 1, Py_NewRef(CW_ITEMS(owners, PyObject *)[i]));
    PyObject *function = PyCFunction_New(&method, kept);
    int status = function ? cw_py_call_after_stream(stream, function, false) : -1;
    Py_XDECREF(function);
    Py_DECREF(kept);
    return status;
}
