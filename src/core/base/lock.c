#include "core/base/lock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_HELD 64

bool (*cw_locks_thread_has_gil)(void);

// This thread's locks, oldest first. An entry with no lock is where Python was entered.
static _Thread_local struct {
    const void *lock;
    cw_rank rank;
} held[MAX_HELD];
static _Thread_local int held_count;

static void fail(const char *function, const char *fault) {
    (void)fprintf(stderr, "cudawrap: %s %s. The ranks held:", function, fault);
    for (int i = 0; i < held_count; i++)
        (void)fprintf(stderr, held[i].lock ? " %d" : " |", (int)held[i].rank);
    (void)fputc('\n', stderr);
    abort();
}

static int find(const void *lock) {
    int index = held_count - 1;
    while (index >= 0 && held[index].lock != lock)
        index--;
    return index;
}

static int highest_rank(void) {
    int highest = -1;
    for (int i = find(NULL) + 1; i < held_count; i++)
        highest = CW_MAX(highest, (int)held[i].rank);
    return highest;
}

void cw_locks_check_held(const void *lock, const char *function) {
    if (find(lock) < 0)
        fail(function, "was called without its lock");
}

void cw_locks_check_no_gil(const char *function) {
    if (cw_locks_thread_has_gil && cw_locks_thread_has_gil())
        fail(function, "may block, and was called with the GIL held");
}

void cw_locks_check_may_wait(const char *function) {
    cw_locks_check_no_gil(function);
    if (highest_rank() > CW_RANK_SPILLS)
        fail(function, "waits, and was called with a mutex held");
}

void cw_locks_check_order(cw_rank rank) {
    if (rank <= CW_RANK_CONTEXT)
        cw_locks_check_no_gil("taking this lock");
    if (highest_rank() >= (int)rank + (rank == CW_RANK_GRAPH))
        fail("a lock", "was taken out of order");
}

void cw_locks_note_taken(const void *lock, cw_rank rank) {
    if (held_count == MAX_HELD)
        fail("a lock", "was one too many");
    held[held_count].lock = lock;
    held[held_count++].rank = rank;
}

void cw_locks_note_released(const void *lock) {
    cw_locks_check_held(lock, "releasing a lock");
    int index = find(lock);
    memmove(&held[index], &held[index + 1], (size_t)(--held_count - index) * sizeof *held);
}

void cw_locks_begin_python(void) {
    cw_locks_check_may_wait("a hook");
    cw_locks_note_taken(NULL, CW_RANK_GRAPH);
}

void cw_locks_end_python(void) {
    cw_locks_note_released(NULL);
}
