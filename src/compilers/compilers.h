// `_compilers`, the module through which the compile server calls NVIDIA's compilers.
//
// The compilers crash and hang on bad input, so only that child process loads this module. Each
// call is a whole job and returns (failure, output, log, ...), where `failure` is None or the
// library's name for its status. Jobs drop the GIL, so that the server can watch its parent.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

// Each takes the library's path and returns its version.
PyObject *cw_nvvm_open(PyObject *module, PyObject *args);
PyObject *cw_nvrtc_open(PyObject *module, PyObject *args);
PyObject *cw_nvjitlink_open(PyObject *module, PyObject *args);

PyObject *cw_nvvm_run(PyObject *module, PyObject *args);
PyObject *cw_nvrtc_run(PyObject *module, PyObject *args);
PyObject *cw_nvjitlink_run(PyObject *module, PyObject *args);

// Calls `load` on the path in `args`. Returns 0, or -1 with OSError set.
int cw_compiler_load(PyObject *args, const char *(*load)(const char *path));

// The C strings of a tuple of bytes, which owns them. Free the array with PyMem_Free.
const char **cw_strings_borrow(PyObject *tuple);

// A bytes object of `size` zeros, for a compiler to fill.
PyObject *cw_bytes_reserve(size_t size);
