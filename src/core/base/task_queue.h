// Background work. A queue runs its tasks in order, and has a thread to itself while there are any.
#pragma once

#include "core/base/types.h"

typedef struct cw_task {
    void (*run)(struct cw_task *task);
    // Optional. Called once the queue is done with the task, so it may free the queue itself.
    void (*dispose)(struct cw_task *task);
    struct cw_task *next;
    bool awaited; // by cw_queues_drain
} cw_task;

// All zeros is an empty queue.
typedef struct cw_queue {
    cw_task *head, *tail;
    bool running;
    bool expendable; // the interpreter's exit does not wait for it
    struct cw_queue *next_offered;
    atomic_size_t pushed, finished;
} cw_queue;

// Does not block.
int cw_queue_push(cw_queue *queue, cw_task *task);
// Waits for the tasks pushed so far.
int cw_queue_wait(cw_queue *queue);
int cw_queue_wait_first(cw_queue *queue, size_t count);
bool cw_queue_is_idle(cw_queue *queue);
// For the interpreter's exit. Tasks pushed after the first call must not reach Python.
void cw_queues_close(void);
bool cw_queues_are_closed(void);
// Waits for the tasks pushed before the queues were closed.
int cw_queues_drain(void);
// Whether a task is calling. Tasks that waited for each other's queues could deadlock.
bool cw_queue_is_caller(void);
bool cw_queue_is_served_here(const cw_queue *queue);

// Starts a detached thread that leaves asynchronous signals to the others.
int cw_thread_start(void *(*main)(void *), void *argument);
