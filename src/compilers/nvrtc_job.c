#include "compilers/nvrtc_job.h"

#include <stdbool.h>

#include "sys/nvrtc.h"

PyObject *cw_nvrtc_open(PyObject *Py_UNUSED(module), PyObject *args) {
    if (cw_compiler_load(args, cw_nvrtc_load) < 0)
        return NULL;
    int major = 0, minor = 0;
    cw_nvrtc.Version(&major, &minor);
    return Py_BuildValue("ii", major, minor);
}

static PyObject *fetch(nvrtcProgram program, __typeof__(nvrtcGetPTXSize) *get_size,
                       __typeof__(nvrtcGetPTX) *get) {
    size_t size = 0;
    if (get_size(program, &size) != NVRTC_SUCCESS)
        size = 0;
    PyObject *bytes = cw_bytes_reserve(size);
    if (bytes && size)
        get(program, PyBytes_AS_STRING(bytes));
    return bytes;
}

// The symbol of each expression, or None where the compile gave it none.
static PyObject *lower_names(nvrtcProgram program, const char **expressions, Py_ssize_t count) {
    PyObject *symbols = PyTuple_New(count);
    for (Py_ssize_t i = 0; symbols && i < count; i++) {
        const char *lowered = NULL;
        cw_nvrtc.GetLoweredName(program, expressions[i], &lowered);
        PyObject *symbol = Py_BuildValue("z", lowered);
        if (symbol)
            PyTuple_SET_ITEM(symbols, i, symbol);
        else
            Py_CLEAR(symbols);
    }
    return symbols;
}

PyObject *cw_nvrtc_run(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *text;
    PyObject *options, *names, *result = NULL;
    int lto;
    if (!PyArg_ParseTuple(args, "yyO!O!p", &name, &text, &PyTuple_Type, &options, &PyTuple_Type,
                          &names, &lto))
        return NULL;
    nvrtcProgram program = NULL;
    const char **flags = cw_strings_borrow(options);
    const char **expressions = flags ? cw_strings_borrow(names) : NULL;
    if (!expressions)
        goto done;

    PyThreadState *thread = PyEval_SaveThread();
    nvrtcResult status = cw_nvrtc.CreateProgram(&program, text, name, 0, NULL, NULL);
    for (size_t i = 0; status == NVRTC_SUCCESS && expressions[i]; i++)
        status = cw_nvrtc.AddNameExpression(program, expressions[i]);
    if (status == NVRTC_SUCCESS)
        status = cw_nvrtc.CompileProgram(program, (int)PyTuple_GET_SIZE(options), flags);
    PyEval_RestoreThread(thread);

    bool compiled = status == NVRTC_SUCCESS;
    result =
        Py_BuildValue("zNNN", compiled ? NULL : cw_nvrtc.GetErrorString(status),
                      lto ? fetch(program, cw_nvrtc.GetLTOIRSize, cw_nvrtc.GetLTOIR)
                          : fetch(program, cw_nvrtc.GetPTXSize, cw_nvrtc.GetPTX),
                      fetch(program, cw_nvrtc.GetProgramLogSize, cw_nvrtc.GetProgramLog),
                      lower_names(program, expressions, compiled ? PyTuple_GET_SIZE(names) : 0));
done:
    if (program)
        cw_nvrtc.DestroyProgram(&program);
    PyMem_Free((void *)expressions);
    PyMem_Free((void *)flags);
    return result;
}
