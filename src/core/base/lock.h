// Ranked locks. A debug build asserts their order, that a function holds the one it needs, and that
// nothing blocks with the GIL or a mutex held. docs/architecture.md says what each guards.
#pragma once

#include "core/base/types.h"

// A thread takes locks in this order, and never two of one rank.
typedef enum {
    // These may be held while waiting for the GPU, and while Python runs.
    CW_RANK_GRAPH, // a finalizer that runs under one may take another
    CW_RANK_PINNED_BLOCKS,
    CW_RANK_SPILLS,
    // These may be held across driver calls, so like those above they are not taken with the GIL.
    CW_RANK_STARTUP,
    CW_RANK_CONTEXT_LIST,
    CW_RANK_PERSISTING,
    CW_RANK_GRAPH_COPIES,
    CW_RANK_CONTEXT,
    // These are held for a few instructions.
    CW_RANK_STREAM_LISTS,
    CW_RANK_POINT_CACHE,
    CW_RANK_PENDING_TRANSFERS,
    CW_RANK_PINNED_RANGES,
    CW_RANK_PAGE_CACHE,
    CW_RANK_BUILTINS,
    CW_RANK_STAGING_JOBS,
    CW_RANK_OWN_ADDRESSES,
    CW_RANK_IMPORTED_ADDRESSES,
    CW_RANK_ENDED_IMPORTS,
    CW_RANK_TASK_QUEUES,
} cw_rank;

typedef struct {
    pthread_mutex_t mutex;
    cw_rank rank;
} cw_lock;

#define CW_LOCK(rank) {PTHREAD_MUTEX_INITIALIZER, rank}

#ifdef CW_CHECK_LOCKS
#define CW_IF_CHECKING_LOCKS(statement) statement
#else
#define CW_IF_CHECKING_LOCKS(statement) ((void)0)
#endif

#define CW_ASSERT_LOCKED(lock) CW_IF_CHECKING_LOCKS(cw_locks_check_held(lock, __func__))
// For what calls the driver.
#define CW_ASSERT_NO_GIL() CW_IF_CHECKING_LOCKS(cw_locks_check_no_gil(__func__))
// For what waits for the GPU or for another thread, or runs Python.
#define CW_ASSERT_MAY_WAIT() CW_IF_CHECKING_LOCKS(cw_locks_check_may_wait(__func__))

// Set by whoever knows of Python.
extern bool (*cw_locks_thread_has_gil)(void);

// The checks behind those. They abort with a message.
void cw_locks_check_held(const void *lock, const char *function);
void cw_locks_check_no_gil(const char *function);
void cw_locks_check_may_wait(const char *function);
void cw_locks_check_order(cw_rank rank);
void cw_locks_note_taken(const void *lock, cw_rank rank);
void cw_locks_note_released(const void *lock);
// A signal handler starts the order anew, whatever it interrupted. The calls nest.
void cw_locks_begin_python(void);
void cw_locks_end_python(void);

// False if the mutex is one that checks for errors, and this thread holds it already.
static inline bool cw_lock_take_unless_held(cw_lock *lock) {
    CW_IF_CHECKING_LOCKS(cw_locks_check_order(lock->rank));
    if (pthread_mutex_lock(&lock->mutex))
        return false;
    CW_IF_CHECKING_LOCKS(cw_locks_note_taken(lock, lock->rank));
    return true;
}

static inline void cw_lock_take(cw_lock *lock) {
    (void)cw_lock_take_unless_held(lock);
}

// Never waits, so it needs no order, and the GIL may be held.
static inline bool cw_lock_try(cw_lock *lock) {
    if (pthread_mutex_trylock(&lock->mutex))
        return false;
    CW_IF_CHECKING_LOCKS(cw_locks_note_taken(lock, lock->rank));
    return true;
}

static inline void cw_lock_release(cw_lock *lock) {
    CW_IF_CHECKING_LOCKS(cw_locks_note_released(lock));
    pthread_mutex_unlock(&lock->mutex);
}
