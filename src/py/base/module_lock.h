// What stands in for the GIL in free-threaded Python, and is nothing elsewhere.
//
// All of src/py runs in one critical section. Python leaves that whenever the thread blocks or
// releases the GIL, so what a comment says of the GIL holds for it too.
#pragma once

#include <Python.h>
#include <stdbool.h>

// Python 3.13 lacks the calls below, and turns its GIL on when it imports cudawrap.
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
#define CW_FREE_THREADED 1

void cw_py_module_lock_begin(PyCriticalSection *section);
void cw_py_module_lock_end(PyCriticalSection *section);
// It changes only under the lock, so not while the cycle collector has stopped the other threads.
size_t cw_py_module_lock_ends(void);
// Tells ThreadSanitizer that the lock may change hands here, which it can't see inside Python.
void cw_py_module_lock_annotate(void);

// Until the end of the block. Types' and functions' tables need none: see entry_points.h.
#define CW_HOLD_MODULE_LOCK()                                                                      \
    __attribute__((cleanup(cw_py_module_lock_end))) PyCriticalSection module_lock;                 \
    cw_py_module_lock_begin(&module_lock)

// An object that a pointer names without owning it may have lost its last reference, and be
// waiting for the lock to say so. The first is called when such an object is made.
#define cw_py_allow_unowned_refs PyUnstable_EnableTryIncRef
static inline void *cw_py_ref_if_alive(void *object) {
    return object && PyUnstable_TryIncRef(object) ? object : NULL;
}

#else
#define CW_FREE_THREADED 0
#define CW_HOLD_MODULE_LOCK() (void)0
#define cw_py_module_lock_ends() 0
#define cw_py_module_lock_annotate() (void)0
#define cw_py_allow_unowned_refs(object) (void)0
#define cw_py_ref_if_alive(object) ((void *)Py_XNewRef((PyObject *)(object)))
#endif
