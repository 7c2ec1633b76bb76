// Long waits. They poll, because the driver's blocking calls can't be ended by Ctrl-C.
#pragma once

#include "core/base/types.h"

// Gives 1 when the wait is over, 0 to go on, and -1 on failure.
typedef int (*cw_poll)(void *subject);

// Spins at first, then sleeps for a small share of the time waited so far.
int cw_wait_until(cw_poll poll, void *subject);
// For long work: lets signal handlers run if it is time to, and fails once the process is exiting.
// `last_ns` starts as cw_clock_ns().
int cw_wait_check_signals(uint64_t *last_ns);
// Turns the result of a driver query into that of a poll.
int cw_wait_query_result(CUresult result, const char *function);

uint64_t cw_clock_ns(void);
