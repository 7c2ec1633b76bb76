#include "py/hooks.h"

#include <sched.h>

#include "core/base/runtime.h"
#include "core/base/wait.h"
#include "core/order/context.h"
#include "core/order/stream.h"
#include "core/staging/double_buffer.h"
#include "py/device/stream.h"
#include "py/device/watch.h"

#define EXIT_PATIENCE_NS 2000000000

static atomic_ulong main_thread;

static PyGILState_STATE enter_python(void) {
    CW_IF_CHECKING_LOCKS(cw_locks_begin_python());
    PyGILState_STATE gil = PyGILState_Ensure();
    cw_py_module_lock_annotate();
    return gil;
}

static void leave_python(PyGILState_STATE gil) {
    cw_py_module_lock_annotate();
    PyGILState_Release(gil);
    CW_IF_CHECKING_LOCKS(cw_locks_end_python());
}

static bool thread_has_gil(void) {
    return Py_IsInitialized() && PyGILState_Check();
}

static int fail_raised(void) {
    return CW_FAIL(CW_ERROR_RAISED, "interrupted");
}

static int check_signals(void) {
    // Only that thread runs signal handlers, so the others need not take the GIL.
    if (PyThread_get_thread_ident() != main_thread)
        return 0;
    PyGILState_STATE gil = enter_python();
    int status = PyErr_Occurred() ? 0 : PyErr_CheckSignals();
    if (status)
        cw_py_watches_stop();
    leave_python(gil);
    return status ? fail_raised() : 0;
}

static int warn_of_spill(void) {
    static atomic_bool warned;
    if (atomic_exchange(&warned, true))
        return 0;
    PyGILState_STATE gil = enter_python();
    int status = PyErr_WarnEx(PyExc_RuntimeWarning,
                              "the device's memory is full, so idle arrays are being moved to the "
                              "host, which is slow. To get OutOfMemoryError instead, call "
                              "cudawrap.memory.set_spill_limit(0).",
                              1);
    leave_python(gil);
    return status ? fail_raised() : 0;
}

// The core has no use for the result, or for a failure.
static void call_from_core(const char *module, const char *function) {
    PyGILState_STATE gil = enter_python();
    PyObject *result = cw_py_call(module, function, "()");
    if (!result)
        PyErr_WriteUnraisable(NULL);
    Py_XDECREF(result);
    leave_python(gil);
}

// Unlike PyGC_Collect, this works while automatic collection is off.
static void collect_garbage(void) {
    call_from_core("gc", "collect");
}

static void empty_foreign_caches(void) {
    call_from_core("cudawrap._producers", "empty_caches");
}

// Lets callbacks and transfers that are under way finish while Python is still whole.
static PyObject *drain(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    CW_HOLD_MODULE_LOCK();
    cw_queues_close();
    if (cw_runtime_is_forked())
        Py_RETURN_NONE;
    int status = CW_RUN(cw_queues_drain());
    for (int ordinal = 0; status == 0 && ordinal < cw_runtime_device_count(); ordinal++) {
        cw_context *context = cw_context_primary_if_started(ordinal);
        if (context && context->legacy->wrapper)
            cw_py_stream_print_failures(context->legacy->wrapper);
    }
    return cw_py_none_unless(status);
}

// The driver shuts down next, so daemon threads' transfers must have left it. Each gives up its
// double buffer after the chunk that it is on.
static void stop_transfers(void) {
    cw_runtime_begin_exit();
    uint64_t start = cw_clock_ns();
    int buffers_left = cw_runtime_is_forked() ? 0 : CW_DOUBLE_BUFFERS;
    while (buffers_left && cw_clock_ns() - start < EXIT_PATIENCE_NS) {
        if (cw_double_buffer_take(0) >= 0)
            buffers_left--;
        else
            sched_yield();
    }
}

static void adopt_this_thread(void) {
    main_thread = PyThread_get_thread_ident();
}

static int adopt_when_pending(void *Py_UNUSED(argument)) {
    adopt_this_thread();
    return 0;
}

// Python makes pending calls in the thread that runs signal handlers. The threading module is slow
// to import, and before Python 3.13 takes whichever thread imported it for that one.
static int find_main_thread(void) {
    if (Py_AddPendingCall(adopt_when_pending, NULL) == 0)
        return 0;
    PyErr_SetString(PyExc_ImportError, "Python's queue of pending calls is full");
    return -1;
}

int cw_py_install_hooks(void) {
    static PyMethodDef drain_method = {"drain_cudawrap", drain, METH_NOARGS, NULL};
    cw_hooks = (cw_runtime_hooks){check_signals, warn_of_spill, collect_garbage,
                                  empty_foreign_caches, CW_FREE_THREADED};
    cw_locks_thread_has_gil = thread_has_gil;
    if (find_main_thread())
        return -1;
    pthread_atfork(NULL, NULL, adopt_this_thread);
    Py_AtExit(stop_transfers);
    PyObject *registered =
        cw_py_call("atexit", "register", "(N)", PyCFunction_New(&drain_method, NULL));
    Py_XDECREF(registered);
    return registered ? 0 : -1;
}
