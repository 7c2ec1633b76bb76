// Kernel: a function of a Library, with its signature. cudawrap.Kernel derives from it.
#pragma once

#include "core/launch/check_state.h"
#include "core/launch/function.h"
#include "py/arguments/signature.h"
#include "py/launch/library.h"

typedef struct cw_loaded_function {
    cw_function function;
    // For a checked kernel: the tuple from cudawrap._check_plan, and the plan that lies in it.
    PyObject *checks;
    cw_check_plan check_plan;
    struct cw_loaded_function *next;
} cw_loaded_function;

typedef struct {
    PyObject_HEAD
    cw_py_library *library;
    PyObject *name, *symbol, *records;
    const char *utf8_name;
    cw_signature signature;
    cw_loaded_function *loaded; // one for each context
    bool has_unbounded_stack;
} cw_py_kernel;

extern PyTypeObject cw_py_kernel_type;

// Loads it if need be. Good for as long as the kernel lives.
cw_function *cw_py_kernel_function(cw_py_kernel *self, cw_context *context);
