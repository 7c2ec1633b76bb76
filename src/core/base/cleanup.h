// The clean-up thread: a queue for releases that may block. Its tasks may free themselves.
#pragma once

#include "core/base/task_queue.h"

// Both of these leak if no thread can be started, and in a forked child or at exit.
CW_APART void cw_cleanup_defer(cw_task *task);
// Runs the task at once if this thread may call the driver.
CW_APART void cw_cleanup_run(cw_task *task);
int cw_cleanup_wait(void);
// Runs Python's collector, and with it any finalizer, and waits for what that lets go of.
int cw_cleanup_collect_garbage(void);
