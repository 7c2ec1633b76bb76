// What the three compilers' jobs share.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

// Calls `load` on the path in `args`. Returns 0, or -1 with OSError set.
int cw_compiler_load(PyObject *args, const char *(*load)(const char *path));

// The C strings of a tuple of bytes, which owns them. Free the array with PyMem_Free.
const char **cw_strings_borrow(PyObject *tuple);

// A bytes object of `size` zeros, for a compiler to fill.
PyObject *cw_bytes_reserve(size_t size);
