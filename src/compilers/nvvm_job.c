#include "compilers/nvvm_job.h"

#include "sys/nvvm.h"

PyObject *cw_nvvm_open(PyObject *Py_UNUSED(module), PyObject *args) {
    if (cw_compiler_load(args, cw_nvvm_load) < 0)
        return NULL;
    int version[2] = {0}, ir[4] = {0};
    cw_nvvm.Version(&version[0], &version[1]);
    cw_nvvm.IRVersion(&ir[0], &ir[1], &ir[2], &ir[3]);
    return Py_BuildValue("iiiiii", version[0], version[1], ir[0], ir[1], ir[2], ir[3]);
}

static PyObject *fetch(nvvmProgram program, __typeof__(nvvmGetProgramLogSize) *get_size,
                       __typeof__(nvvmGetProgramLog) *get) {
    size_t size = 0;
    if (get_size(program, &size) != NVVM_SUCCESS)
        size = 0;
    PyObject *bytes = cw_bytes_reserve(size);
    if (bytes && size)
        get(program, PyBytes_AS_STRING(bytes));
    return bytes;
}

PyObject *cw_nvvm_run(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *modules, *options, *result = NULL;
    int verify_only;
    if (!PyArg_ParseTuple(args, "O!O!p", &PyTuple_Type, &modules, &PyTuple_Type, &options,
                          &verify_only))
        return NULL;
    const char **flags = cw_strings_borrow(options);
    if (!flags)
        return NULL;

    nvvmProgram program = NULL;
    PyThreadState *thread = NULL;
    nvvmResult status = cw_nvvm.CreateProgram(&program);
    for (Py_ssize_t i = 0; status == NVVM_SUCCESS && i < PyTuple_GET_SIZE(modules); i++) {
        const char *name, *data;
        Py_ssize_t size;
        int lazy;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(modules, i), "yy#p", &name, &data, &size, &lazy))
            goto done;
        thread = PyEval_SaveThread();
        status = (lazy ? cw_nvvm.LazyAddModuleToProgram
                       : cw_nvvm.AddModuleToProgram)(program, data, (size_t)size, name);
        PyEval_RestoreThread(thread);
    }
    if (status == NVVM_SUCCESS) {
        int count = (int)PyTuple_GET_SIZE(options);
        thread = PyEval_SaveThread();
        status =
            (verify_only ? cw_nvvm.VerifyProgram : cw_nvvm.CompileProgram)(program, count, flags);
        PyEval_RestoreThread(thread);
    }
    result = Py_BuildValue("zNN", status == NVVM_SUCCESS ? NULL : cw_nvvm.GetErrorString(status),
                           fetch(program, cw_nvvm.GetCompiledResultSize, cw_nvvm.GetCompiledResult),
                           fetch(program, cw_nvvm.GetProgramLogSize, cw_nvvm.GetProgramLog));
done:
    if (program)
        cw_nvvm.DestroyProgram(&program);
    PyMem_Free((void *)flags);
    return result;
}
