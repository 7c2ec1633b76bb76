// What every file of the Python layer needs: CPython, NumPy, and the way into the core.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define PY_ARRAY_UNIQUE_SYMBOL cw_numpy_api
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#ifndef CW_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include "core/base/types.h"
#include "py/base/module_lock.h"

// Evaluates a call of the core with the GIL released.
#define CW_WITHOUT_GIL(call)                                                                       \
    __extension__({                                                                                \
        cw_py_module_lock_annotate();                                                              \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        __auto_type call_result = (call);                                                          \
        PyEval_RestoreThread(saved_thread);                                                        \
        cw_py_module_lock_annotate();                                                              \
        call_result;                                                                               \
    })
// The same for a call that gives a status: evaluates to it, and raises if it is negative.
#define CW_RUN(call) cw_py_check(CW_WITHOUT_GIL(call))
// The same for a call that gives nothing.
#define CW_DO(call) (void)CW_WITHOUT_GIL(((call), 0))

#define CW_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define CW_KEYWORDS (METH_VARARGS | METH_KEYWORDS)

// Raises the core's latest failure, and returns NULL.
CW_COLD void *cw_py_raise(void);

static inline int cw_py_check(int status) {
    if (status < 0)
        cw_py_raise();
    return status;
}

// None for a status of 0, else NULL.
static inline PyObject *cw_py_none_unless(int status) {
    return status ? NULL : Py_NewRef(Py_None);
}

// Whether an optional argument was given.
static inline bool cw_py_is_given(const PyObject *argument) {
    return argument && argument != Py_None;
}

// Whether a call has just this many positional arguments. Parsing them would show in a small
// transfer.
static inline bool cw_py_is_bare_call(PyObject *args, const PyObject *kwargs, Py_ssize_t count) {
    return !kwargs && PyTuple_GET_SIZE(args) == count;
}

// Calls module.name with arguments built as by Py_BuildValue from a "(...)" format.
PyObject *cw_py_call(const char *module, const char *name, const char *format, ...);
// Takes the raised exception as one object, and raises one (stealing the reference).
PyObject *cw_py_take_exception(void);
void cw_py_raise_exception(PyObject *exception);
// Appends to a list that is NULL until it is needed. Takes over the item, which may be NULL.
int cw_py_append(PyObject **list, PyObject *item);
// A tuple of the items, which no Python code can change. `expected` is the error for what has none.
PyObject *cw_py_freeze(PyObject *iterable, const char *expected);
// Drops references with or without the GIL, or leaks them once Python is shutting down.
void cw_py_drop_from_any_thread(PyObject *const *objects, size_t count);
