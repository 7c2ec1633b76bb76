#include "core/base/interruptible_lock.h"

#include "core/base/wait.h"

static int try_take(void *subject) {
    cw_interruptible_lock *lock = subject;
    unsigned long nobody = 0;
    return atomic_compare_exchange_strong(&lock->holder, &nobody, pthread_self());
}

int cw_interruptible_lock_take(cw_interruptible_lock *lock, const char *refusal) {
    if (lock->holder == pthread_self())
        return CW_FAIL(CW_ERROR_STATE, "%s", refusal);
    return cw_wait_until(try_take, lock);
}

void cw_interruptible_lock_release(cw_interruptible_lock *lock) {
    lock->holder = 0;
}
