#include "compilers/job.h"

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
