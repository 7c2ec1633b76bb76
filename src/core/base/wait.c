#include "core/base/wait.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "core/base/lock.h"
#include "core/base/runtime.h"

#define SPIN_NS 20000
#define YIELD_NS 5000000
#define LONGEST_SLEEP_NS 1000000
#define SIGNAL_CHECK_NS 50000000

uint64_t cw_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int run_signal_handlers(uint64_t *last_ns) {
    uint64_t now = cw_clock_ns();
    if (now - *last_ns < SIGNAL_CHECK_NS)
        return 0;
    *last_ns = now;
    return cw_hooks.check_signals();
}

static bool is_exiting(void) {
    return cw_runtime_leaks() && !cw_runtime_is_forked();
}

int cw_wait_check_signals(uint64_t *last_ns) {
    return is_exiting() ? CW_FAIL(CW_ERROR_STATE, "the process is exiting")
                        : run_signal_handlers(last_ns);
}

int cw_wait_query_result(CUresult result, const char *function) {
    if (result == CUDA_ERROR_NOT_READY)
        return 0;
    return cw_driver_check(result, function) ? -1 : 1;
}

int cw_wait_until(cw_poll poll, void *subject) {
    CW_ASSERT_MAY_WAIT();
    int state = poll(subject);
    uint64_t start = state ? 0 : cw_clock_ns(), checked = start;
    while (state == 0) {
        uint64_t waited = cw_clock_ns() - start;
        if (waited > YIELD_NS) {
            struct timespec nap = {.tv_nsec = (long)CW_MIN(waited / 256, LONGEST_SLEEP_NS)};
            nanosleep(&nap, NULL);
            if (run_signal_handlers(&checked))
                return -1;
        } else if (waited > SPIN_NS) {
            sched_yield();
        }
        // A daemon thread must keep out of a driver that is shutting down.
        while (is_exiting())
            pause();
        state = poll(subject);
    }
    return state < 0 ? -1 : 0;
}
