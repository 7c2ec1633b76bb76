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
    CW_IF_CHECKING_LOCKS(cw_locks_check_order(lock->rank));
    if (cw_wait_until(try_take, lock))
        return -1;
    CW_IF_CHECKING_LOCKS(cw_locks_note_taken(lock, lock->rank));
    return 0;
}

void cw_interruptible_lock_release(cw_interruptible_lock *lock) {
    CW_IF_CHECKING_LOCKS(cw_locks_note_released(lock));
    lock->holder = 0;
}
