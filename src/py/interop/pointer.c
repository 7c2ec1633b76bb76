#include "py/interop/pointer.h"

#include "core/interop/pointer.h"
#include "py/array/array.h"
#include "py/base/ctypes.h"
#include "py/device/context.h"
#include "py/device/scope.h"

// Finds the address, and a stream of the context to ask in.
static cw_py_stream *locate(PyObject *subject, CUdeviceptr *address) {
    if (cw_py_is_array(subject)) {
        cw_py_array *array = (cw_py_array *)subject;
        if (CW_RUN(cw_allocation_expose(array->view.allocation, CW_EXPOSE_ADDRESS)))
            return NULL;
        *address = cw_view_address(&array->view);
        return cw_py_pick_stream_in(NULL, cw_py_array_context(array), NULL);
    }
    if (PyArray_Check(subject)) {
        *address = (uintptr_t)PyArray_DATA((PyArrayObject *)subject);
    } else if (cw_py_parse_address(subject, address)) {
        if (PyErr_ExceptionMatches(PyExc_TypeError))
            PyErr_Format(PyExc_TypeError,
                         "expected an Array, a NumPy array or an address, not %s; for another "
                         "library's array, pass asarray(x)",
                         Py_TYPE(subject)->tp_name);
        return NULL;
    }
    return cw_py_name_stream(NULL, NULL);
}

static PyObject *context_of(CUdeviceptr address, const cw_pointer_info *info) {
    cw_context *context =
        info->memory_type ? CW_WITHOUT_GIL(cw_pointer_context(address, info)) : NULL;
    // A context that another library created has no Context.
    if (!context && (!info->memory_type || cw_error_last()->kind == CW_ERROR_VALUE))
        Py_RETURN_NONE;
    PyObject *wrapper = context ? cw_py_context_wrap(context) : cw_py_raise();
    cw_context_release(context);
    return wrapper;
}

static PyObject *pointer_attributes(PyObject *Py_UNUSED(module), PyObject *subject) {
    CUdeviceptr address = 0;
    cw_pointer_info info;
    cw_py_stream *here = locate(subject, &address);
    PyObject *context = here && CW_RUN(cw_pointer_query(here->stream->context, address, &info)) == 0
                            ? context_of(address, &info)
                            : NULL;
    Py_XDECREF(here);
    if (!context)
        return NULL;
    return cw_py_call(
        "cudawrap._unified", "pointer_attributes", "(N{sKsKsKsIsIsIsisKsKsIsIsK})", context,
        "device_pointer", info.device_pointer, "host_pointer", info.host_pointer, "buffer_id",
        (unsigned long long)info.buffer_id, "memory_type", info.memory_type, "sync_memops",
        info.sync_memops, "is_managed", info.is_managed, "device_ordinal", info.device_ordinal,
        "range_start", info.range_start, "range_size", (unsigned long long)info.range_size,
        "mapped", info.mapped, "ipc_capable", info.ipc_capable, "allowed_handle_types",
        (unsigned long long)info.allowed_handle_types);
}

static PyObject *set_sync_memops(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *subject = NULL;
    CUdeviceptr address = 0;
    int enabled = 0;
    if (!PyArg_ParseTuple(args, "Op:set_sync_memops", &subject, &enabled))
        return NULL;
    cw_py_stream *here = locate(subject, &address);
    int status = here ? 0 : -1;
    bool has_no_memory = cw_py_is_array(subject) && !address;
    if (here && !has_no_memory)
        status = CW_RUN(cw_pointer_set_sync_memops(here->stream->context, address, enabled));
    Py_XDECREF(here);
    return cw_py_none_unless(status);
}

PyMethodDef cw_py_pointer_functions[] = {
    {"pointer_attributes", pointer_attributes, METH_O, NULL},
    {"set_sync_memops", set_sync_memops, METH_VARARGS, NULL},
    {NULL},
};
