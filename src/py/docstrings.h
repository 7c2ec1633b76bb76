// Gives the types and functions their descriptions, which are written in cudawrap/_core.pyi.
#pragma once

#include "py/base/common.h"

typedef struct {
    const char *owner; // a class, or "" for the module
    const char *name;
    const char *text; // after the signature, in the form that `inspect` reads
} cw_py_docstring;

// Sorted. The build generates them with tools/stub_docstrings.py.
extern const cw_py_docstring cw_py_docstrings[];
extern const size_t cw_py_docstring_count;

// Before the type is readied.
void cw_py_docstrings_attach_to_type(PyTypeObject *type);
void cw_py_docstrings_attach_to_functions(PyMethodDef *functions);
