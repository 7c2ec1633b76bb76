#include "core/base/task_queue.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "core/base/lock.h"
#include "core/base/wait.h"

// Starting a thread costs more than most tasks, so one that is out of work waits for more.
#define SPIN_NS 100000
#define LINGER_SECONDS 1

static cw_lock lock = CW_LOCK(CW_RANK_TASK_QUEUES);
static pthread_cond_t queue_offered = PTHREAD_COND_INITIALIZER;
static _Atomic(cw_queue *) offered; // a list; an idle thread is promised to each
static int idle_threads;            // those not promised
static atomic_bool closed;
static atomic_size_t awaited_tasks;
static _Thread_local const cw_queue *served; // by this thread; only ever compared

int cw_thread_start(void *(*main)(void *), void *argument) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, main, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return CW_FAIL(CW_ERROR_STATE, "a thread could not be started: %s", strerror(failure));
    pthread_detach(thread);
    return 0;
}

static void serve(cw_queue *queue) {
    served = queue;
    for (bool more = true; more;) {
        cw_lock_take(&lock);
        cw_task *task = queue->head;
        queue->head = task->next;
        cw_lock_release(&lock);

        void (*dispose)(cw_task *) = task->dispose;
        bool awaited = task->awaited;
        task->run(task);

        cw_lock_take(&lock);
        more = queue->running = queue->head != NULL;
        queue->finished++;
        cw_lock_release(&lock);
        if (dispose)
            dispose(task);
        awaited_tasks -= awaited;
    }
}

// NULL if none comes in time.
static cw_queue *wait_for_queue(void) {
    cw_lock_take(&lock);
    idle_threads++;
    bool spins = idle_threads == 1;
    cw_lock_release(&lock);
    for (uint64_t start = cw_clock_ns(); spins && !offered && cw_clock_ns() - start < SPIN_NS;)
        sched_yield();

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LINGER_SECONDS;
    cw_lock_take(&lock);
    while (!offered && pthread_cond_timedwait(&queue_offered, &lock.mutex, &deadline) == 0) {
    }
    cw_queue *queue = offered;
    if (queue)
        offered = queue->next_offered;
    else
        idle_threads--;
    cw_lock_release(&lock);
    return queue;
}

static void *serve_queues(void *first) {
    for (cw_queue *queue = first; queue; queue = wait_for_queue())
        serve(queue);
    return NULL;
}

// Needs `lock`.
static int find_thread(cw_queue *queue) {
    CW_ASSERT_LOCKED(&lock);
    if (idle_threads == 0)
        return cw_thread_start(serve_queues, queue);
    idle_threads--;
    queue->next_offered = offered;
    offered = queue;
    pthread_cond_signal(&queue_offered);
    return 0;
}

int cw_queue_push(cw_queue *queue, cw_task *task) {
    task->next = NULL;
    cw_lock_take(&lock);
    int status = queue->running ? 0 : find_thread(queue);
    if (status == 0) {
        task->awaited = !closed && !queue->expendable;
        awaited_tasks += task->awaited;
        queue->running = true;
        *(queue->head ? &queue->tail->next : &queue->head) = task;
        queue->tail = task;
        queue->pushed++;
    }
    cw_lock_release(&lock);
    return status;
}

typedef struct {
    cw_queue *queue;
    size_t count;
} progress;

static int has_reached(void *subject) {
    const progress *goal = subject;
    return goal->queue->finished >= goal->count;
}

int cw_queue_wait_first(cw_queue *queue, size_t count) {
    return cw_wait_until(has_reached, &(progress){queue, count});
}

int cw_queue_wait(cw_queue *queue) {
    return cw_queue_wait_first(queue, queue->pushed);
}

bool cw_queue_is_idle(cw_queue *queue) {
    return has_reached(&(progress){queue, queue->pushed});
}

void cw_queues_close(void) {
    closed = true;
}

bool cw_queues_are_closed(void) {
    return closed;
}

static int is_drained(void *unused) {
    (void)unused;
    return awaited_tasks == 0;
}

int cw_queues_drain(void) {
    return cw_wait_until(is_drained, NULL);
}

bool cw_queue_is_caller(void) {
    return served != NULL;
}

bool cw_queue_is_served_here(const cw_queue *queue) {
    return served == queue;
}
