// A lock that may be held while waiting for the GPU. Unlike a mutex's, the wait for it ends on
// Ctrl-C.
#pragma once

#include "core/base/lock.h"

typedef struct {
    atomic_ulong holder; // 0 while it is free
    cw_rank rank;
} cw_interruptible_lock;

// `refusal` is the error for a thread that holds it already, as one in a signal handler may.
int cw_interruptible_lock_take(cw_interruptible_lock *lock, const char *refusal);
void cw_interruptible_lock_release(cw_interruptible_lock *lock);
