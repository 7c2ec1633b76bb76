#include "core/base/runtime.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/lock.h"

cw_runtime_hooks cw_hooks;

static cw_lock starting = CW_LOCK(CW_RANK_STARTUP);
static atomic_bool ready, forked, exiting, touched;
static atomic_uint forks;
static int device_count;
static bool waits_for_launches;
static _Thread_local bool in_callback;
// Spares most calls the look-up of a thread-local, which is a call of its own in a shared object.
static atomic_bool had_callback;

static void after_fork_in_parent(void) {
    forks++;
}

static void after_fork_in_child(void) {
    forked = touched;
}

static void watch_forks(void) {
    pthread_atfork(NULL, after_fork_in_parent, after_fork_in_child);
}

static int explain_failed_start(void) {
    cw_error *error = cw_error_last();
    error->kind = CW_ERROR_NO_DEVICE;
    if (error->code == CUDA_ERROR_NO_DEVICE)
        cw_error_append(" The driver sees no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES.");
    else if (error->code == CUDA_ERROR_NOT_INITIALIZED)
        cw_error_append(" If this process is a fork of one that used CUDA, start it with "
                        "multiprocessing's \"spawn\" method instead.");
    else
        cw_error_append(" The driver could not start: check nvidia-smi, and reboot if the driver "
                        "was just updated.");
    return -1;
}

static int start(void) {
    if (cw_driver_open())
        return -1;
    int count = 0;
    if (CW_CALL(cuInit, 0) || CW_CALL(cuDeviceGetCount, &count))
        return explain_failed_start();
    device_count = count;
    if (device_count == 0) {
        cw_driver_set_error(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount");
        return explain_failed_start();
    }
    const char *sync = getenv("CUDAWRAP_SYNC");
    waits_for_launches = sync && *sync && strcmp(sync, "0") != 0;
    return 0;
}

int cw_runtime_init(void) {
    if (cw_runtime_check())
        return -1;
    if (ready)
        return 0;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    cw_lock_take(&starting);
    touched = true;
    ready = ready || start() == 0;
    touched = ready;
    cw_lock_release(&starting);
    return ready ? 0 : -1;
}

int cw_runtime_open_driver(void) {
    if (ready)
        return 0;
    cw_lock_take(&starting);
    int status = ready ? 0 : cw_driver_open();
    cw_lock_release(&starting);
    return status;
}

int cw_runtime_device_count(void) {
    return device_count;
}

bool cw_runtime_waits_for_launches(void) {
    return waits_for_launches;
}

int cw_runtime_check(void) {
    if (atomic_load_explicit(&forked, memory_order_relaxed))
        return CW_FAIL(CW_ERROR_STATE,
                       "this process is a fork of one that used CUDA, and CUDA does not survive a "
                       "fork. Start workers with multiprocessing.get_context(\"spawn\").");
    if (cw_runtime_in_callback())
        return CW_FAIL(CW_ERROR_STATE,
                       "CUDA can't be used inside a graph's host node, which runs on the driver's "
                       "own thread. Use Stream.add_callback, or do this after the launch.");
    return 0;
}

void cw_runtime_set_in_callback(bool inside) {
    had_callback = true;
    in_callback = inside;
}

bool cw_runtime_in_callback(void) {
    return had_callback && in_callback;
}

bool cw_runtime_is_forked(void) {
    return forked;
}

unsigned cw_runtime_forks(void) {
    return forks;
}

bool cw_runtime_leaks(void) {
    return forked || exiting;
}

void cw_runtime_begin_exit(void) {
    exiting = true;
}
