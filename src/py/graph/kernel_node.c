#include "py/graph/kernel_node.h"

#include "core/graph/kernel_node.h"
#include "core/interop/foreign_sync.h"
#include "py/arguments/packing.h"
#include "py/device/scope.h"
#include "py/graph/graph_add.h"
#include "py/launch/launch.h"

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

static int build_kernel(cw_py_node_draft *draft) {
    PyObject *given = cw_py_node_param(draft, "launch"), *values = cw_py_node_param(draft, "args");
    if (!Py_IS_TYPE(given, &cw_py_launch_type))
        return cw_py_node_refuse_type(
            "launch", "a Launch, as from kernel[grid, block] or kernel.forall(n)", given);
    cw_py_launch *launch = (cw_py_launch *)given;
    cw_py_stream *stream = cw_py_pick_stream_in(NULL, draft->context, NULL);
    if (!stream)
        return -1;
    cw_arguments *arguments = &draft->arguments;
    draft->is_packed = true;
    int status = cw_arguments_pack(arguments, &launch->kernel->signature, stream,
                                   &PyTuple_GET_ITEM(values, 0), (size_t)PyTuple_GET_SIZE(values));
    // In a capture the import has seen to that.
    if (status == 0 && !stream->recorder)
        status = note_imports(arguments->kept, stream->stream);
    Py_DECREF(stream);
    if (status == 0 && arguments->host_arrays) {
        PyErr_Format(PyExc_TypeError,
                     "in a graph, %U can't take a NumPy array, since that would need copies "
                     "around it; pass a device array, and copy with add_memcpy",
                     launch->kernel->name);
        status = -1;
    }
    draft->extra = Py_XNewRef(arguments->kept);
    return status || cw_py_launch_prepare(launch, draft->context, &arguments->launch)
               ? -1
               : CW_RUN(cw_node_draft_kernel(&draft->core, &arguments->launch));
}

static PyObject *add_kernel(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    PyObject *launch = NULL, *after = NULL, *head = PyTuple_GetSlice(args, 0, 1);
    int parsed =
        head && PyArg_ParseTupleAndKeywords(head, kwargs, "O|$O:add_kernel",
                                            (char *[]){"launch", "after", NULL}, &launch, &after);
    Py_XDECREF(head);
    if (!parsed)
        return NULL;
    PyObject *values = PyTuple_GetSlice(args, 1, PY_SSIZE_T_MAX);
    return cw_py_graph_add(self, &cw_py_kernel_builder,
                           Py_BuildValue("{sOsN}", "launch", launch, "args", values), after);
}

const cw_py_node_builder cw_py_kernel_builder = {
    .method = {"add_kernel", CW_METHOD(add_kernel), CW_KEYWORDS,
               "add_kernel($self, /, launch, *args, after=None)\n--\n\n"
               "Add a node that does launch(*args), with the same checks. The Launch's stream is "
               "not used."},
    .build = build_kernel,
};
