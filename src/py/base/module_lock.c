#include "py/base/module_lock.h"

#if CW_FREE_THREADED
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

static PyMutex mutex;
static size_t ends;

void cw_py_module_lock_annotate(void) {
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(&mutex);
    __tsan_release(&mutex);
#endif
}

void cw_py_module_lock_begin(PyCriticalSection *section) {
    PyCriticalSection_BeginMutex(section, &mutex);
    cw_py_module_lock_annotate();
}

void cw_py_module_lock_end(PyCriticalSection *section) {
    ends++;
    cw_py_module_lock_annotate();
    PyCriticalSection_End(section);
}

size_t cw_py_module_lock_ends(void) {
    return ends;
}
#endif
