#include "compilers/nvjitlink_job.h"

#include "sys/nvjitlink.h"

PyObject *cw_nvjitlink_open(PyObject *Py_UNUSED(module), PyObject *args) {
    if (cw_compiler_load(args, cw_nvjitlink_load) < 0)
        return NULL;
    unsigned version[2] = {0};
    cw_nvjitlink.Version(&version[0], &version[1]);
    return Py_BuildValue("II", version[0], version[1]);
}

static nvJitLinkResult get_cubin(nvJitLinkHandle linker, char *cubin) {
    return cw_nvjitlink.GetLinkedCubin(linker, cubin);
}

static PyObject *fetch(nvJitLinkHandle linker, __typeof__(nvJitLinkGetInfoLogSize) *get_size,
                       __typeof__(nvJitLinkGetInfoLog) *get) {
    size_t size = 0;
    if (!linker || get_size(linker, &size) != NVJITLINK_SUCCESS)
        size = 0;
    PyObject *bytes = cw_bytes_reserve(size);
    if (bytes && size)
        get(linker, PyBytes_AS_STRING(bytes));
    return bytes;
}

PyObject *cw_nvjitlink_run(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *inputs, *options, *result = NULL;
    int want_ptx;
    if (!PyArg_ParseTuple(args, "O!O!p", &PyTuple_Type, &inputs, &PyTuple_Type, &options,
                          &want_ptx))
        return NULL;
    const char **flags = cw_strings_borrow(options);
    if (!flags)
        return NULL;

    nvJitLinkHandle linker = NULL;
    PyThreadState *thread = NULL;
    nvJitLinkResult status =
        cw_nvjitlink.Create(&linker, (uint32_t)PyTuple_GET_SIZE(options), flags);
    // Stop at the first refused input: Complete would succeed without it.
    for (Py_ssize_t i = 0; status == NVJITLINK_SUCCESS && i < PyTuple_GET_SIZE(inputs); i++) {
        const char *name, *data;
        Py_ssize_t size;
        int kind;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(inputs, i), "yy#i", &name, &data, &size, &kind))
            goto done;
        thread = PyEval_SaveThread();
        status = cw_nvjitlink.AddData(linker, (nvJitLinkInputType)kind, data, (size_t)size, name);
        PyEval_RestoreThread(thread);
    }
    if (status == NVJITLINK_SUCCESS) {
        thread = PyEval_SaveThread();
        status = cw_nvjitlink.Complete(linker);
        PyEval_RestoreThread(thread);
    }

    char failure[40];
    PyOS_snprintf(failure, sizeof failure, "nvJitLink status %d", (int)status);
    nvJitLinkHandle linked = status == NVJITLINK_SUCCESS ? linker : NULL;
    result = Py_BuildValue(
        "zNNN", linked ? NULL : failure,
        want_ptx ? fetch(linked, cw_nvjitlink.GetLinkedPtxSize, cw_nvjitlink.GetLinkedPtx)
                 : fetch(linked, cw_nvjitlink.GetLinkedCubinSize, get_cubin),
        fetch(linker, cw_nvjitlink.GetErrorLogSize, cw_nvjitlink.GetErrorLog),
        fetch(linker, cw_nvjitlink.GetInfoLogSize, cw_nvjitlink.GetInfoLog));
done:
    if (linker)
        cw_nvjitlink.Destroy(&linker);
    PyMem_Free((void *)flags);
    return result;
}
