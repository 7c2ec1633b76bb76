#include "py/entry_points.h"

#if CW_FREE_THREADED

// Python's slots and methods take at most three pointers or integers, and give at most one. Those
// all travel in registers, so a wrapper of this one type can pass on a call to any of them.
typedef uintptr_t (*entry_point)(uintptr_t, uintptr_t, uintptr_t);

#define CAPACITY 01000

static struct {
    entry_point function;
    bool is_destructor;
} wrapped[CAPACITY];
static size_t wrapped_count;

CW_APART static uintptr_t call_locked(uintptr_t a, uintptr_t b, uintptr_t c, size_t index) {
    // The collector may run while this waits for the lock, and must not find a dead object.
    if (wrapped[index].is_destructor && PyObject_IS_GC((PyObject *)a))
        PyObject_GC_UnTrack((PyObject *)a);
    CW_HOLD_MODULE_LOCK();
    return wrapped[index].function(a, b, c);
}

// A C function can't carry data, so there is one for each index, numbered in octal.
#define EACH_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_32(X, n, a, b, c, d) EACH_8(X, n##a) EACH_8(X, n##b) EACH_8(X, n##c) EACH_8(X, n##d)
#define EACH_64(X, n) EACH_32(X, n, 0, 1, 2, 3) EACH_32(X, n, 4, 5, 6, 7)
#define EACH_256(X, a, b, c, d) EACH_64(X, a) EACH_64(X, b) EACH_64(X, c) EACH_64(X, d)
#define EACH_INDEX(X) EACH_256(X, 00, 01, 02, 03) EACH_256(X, 04, 05, 06, 07)
#define DEFINE_WRAPPER(index)                                                                      \
    static uintptr_t wrapper_##index(uintptr_t a, uintptr_t b, uintptr_t c) {                      \
        return call_locked(a, b, c, index);                                                        \
    }
#define NAME_WRAPPER(index) wrapper_##index,

EACH_INDEX(DEFINE_WRAPPER)
static const entry_point wrappers[CAPACITY] = {EACH_INDEX(NAME_WRAPPER)};

// Types may share a table, which then has its wrappers already.
static void wrap(void *slot, bool is_destructor) {
    entry_point function = NULL;
    memcpy((void *)&function, slot, sizeof function);
    size_t index = 0;
    while (index < wrapped_count && wrapped[index].function != function &&
           wrappers[index] != function)
        index++;
    if (!function || index == CAPACITY)
        return;
    wrapped_count += index == wrapped_count;
    if (!wrapped[index].function) {
        wrapped[index].function = function;
        wrapped[index].is_destructor = is_destructor;
    }
    memcpy(slot, (const void *)&wrappers[index], sizeof function);
}

// A table of slots, such as PyNumberMethods, has nothing in it but functions.
static void wrap_table(void *table, size_t size) {
    for (size_t offset = 0; table && offset < size; offset += sizeof(entry_point))
        wrap((char *)table + offset, false);
}

#define WRAP(slot) wrap((void *)&(slot), false)
#define WRAP_TABLE(table) wrap_table(table, sizeof *(table))

int cw_py_entry_points_lock_functions(PyMethodDef *functions) {
    bool fits = true;
    for (PyMethodDef *each = functions; each && each->ml_name; each++) {
        fits &= !(each->ml_flags & METH_FASTCALL);
        WRAP(each->ml_meth);
    }
    if (fits && wrapped_count < CAPACITY)
        return 0;
    PyErr_SetString(PyExc_SystemError, "cudawrap has a function that it can't wrap in its lock");
    return -1;
}

// The collector calls tp_traverse and tp_is_gc while all other threads are stopped.
int cw_py_entry_points_lock_type(PyTypeObject *type) {
    wrap((void *)&type->tp_dealloc, true);
    WRAP(type->tp_finalize);
    WRAP(type->tp_new);
    WRAP(type->tp_call);
    WRAP(type->tp_getattro);
    WRAP(type->tp_hash);
    WRAP(type->tp_iter);
    WRAP(type->tp_repr);
    WRAP(type->tp_richcompare);
    WRAP_TABLE(type->tp_as_async);
    WRAP_TABLE(type->tp_as_buffer);
    WRAP_TABLE(type->tp_as_mapping);
    WRAP_TABLE(type->tp_as_number);
    WRAP_TABLE(type->tp_as_sequence);
    for (PyGetSetDef *each = type->tp_getset; each && each->name; each++) {
        WRAP(each->get);
        WRAP(each->set);
    }
    return cw_py_entry_points_lock_functions(type->tp_methods);
}

#else

int cw_py_entry_points_lock_functions(PyMethodDef *Py_UNUSED(functions)) {
    return 0;
}

int cw_py_entry_points_lock_type(PyTypeObject *Py_UNUSED(type)) {
    return 0;
}

#endif
