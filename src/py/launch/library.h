// Library: compiled code, loaded into each context on first use there.
#pragma once

#include "core/launch/module.h"
#include "py/base/common.h"

typedef struct {
    PyObject_HEAD
    PyObject *cubin_for; // takes a compute capability
    cw_module **modules;
    size_t module_count;
} cw_py_library;

extern PyTypeObject cw_py_library_type;

// A borrowed reference, good for as long as the library lives.
cw_module *cw_py_library_load(cw_py_library *self, cw_context *context);
