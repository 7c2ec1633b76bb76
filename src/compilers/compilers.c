#include "compilers/compilers.h"

int cw_compiler_load(PyObject *args, const char *(*load)(const char *path)) {
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path))
        return -1;
    const char *complaint = load(path);
    if (complaint)
        PyErr_Format(PyExc_OSError, "%s", complaint);
    return complaint ? -1 : 0;
}

const char **cw_strings_borrow(PyObject *tuple) {
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    const char **strings = (const char **)PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings)
        return (const char **)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        strings[i] = PyBytes_AsString(PyTuple_GET_ITEM(tuple, i));
        if (!strings[i]) {
            PyMem_Free((void *)strings);
            return NULL;
        }
    }
    return strings;
}

PyObject *cw_bytes_reserve(size_t size) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes)
        memset(PyBytes_AS_STRING(bytes), 0, size);
    return bytes;
}

static PyMethodDef methods[] = {
    {"open_nvvm", cw_nvvm_open, METH_VARARGS, "open_nvvm(path) -> version, then IR version"},
    {"open_nvrtc", cw_nvrtc_open, METH_VARARGS, "open_nvrtc(path) -> version"},
    {"open_nvJitLink", cw_nvjitlink_open, METH_VARARGS, "open_nvJitLink(path) -> version"},
    {"nvvm", cw_nvvm_run, METH_VARARGS,
     "nvvm(((name, data, lazy), ...), options, verify_only) -> (failure, output, log)"},
    {"nvrtc", cw_nvrtc_run, METH_VARARGS,
     "nvrtc(name, text, options, expressions, lto) -> (failure, output, log, lowered names)"},
    {"nvJitLink", cw_nvjitlink_run, METH_VARARGS,
     "nvJitLink(((name, data, kind), ...), options, want_ptx) -> (failure, output, errors, log)"},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_compilers",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__compilers(void) {
    return PyModuleDef_Init(&definition);
}
