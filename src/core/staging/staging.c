#include "core/staging/staging.h"

#include <sched.h>
#include <stdlib.h>

#include "core/base/wait.h"
#include "core/host/pinned.h"
#include "core/order/context.h"
#include "core/staging/double_buffer.h"
#include "sys/machine.h"

// Two double buffers are left over for other callers.
#define MAX_THREADS (CW_DOUBLE_BUFFERS - 2)
// A worker waits this long for the next copy before it sleeps.
#define SPIN_NS 200000

cw_staging_overrides cw_staging_tuning;

typedef struct {
    cw_chunks chunks;
    cw_link link;
    int places;         // for more workers; guarded by `lock`
    atomic_int workers; // at work on it
    cw_error error;     // from whoever stopped it
} job;

static cw_lock lock = {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, CW_RANK_STAGING_JOBS};
static pthread_cond_t place_offered = PTHREAD_COND_INITIALIZER;
static cw_link jobs = {&jobs, &jobs};
static int workers_started;
static atomic_int open_places, workers_spinning;

int cw_staging_thread_limit(void) {
    static atomic_int limit;
    if (limit)
        return limit;
    const char *text = getenv("CUDAWRAP_COPY_THREADS");
    char *end = NULL;
    long threads = text && *text ? strtol(text, &end, 10) : cw_machine_cpus();
    if (threads < 1 || (end && *end))
        return CW_FAIL(CW_ERROR_VALUE,
                       "CUDAWRAP_COPY_THREADS must be a whole number of 1 or more, not '%s'", text);
    limit = (int)CW_MIN(threads, MAX_THREADS);
    return limit;
}

static void help_with(job *task, int buffer) {
    cw_entry entry;
    int status = cw_context_enter(task->chunks.plan->context, &entry);
    if (status == 0) {
        status = cw_double_buffer_copy(buffer, &task->chunks);
        cw_context_leave(&entry);
    }
    if (status && !atomic_exchange(&task->chunks.stopped, true))
        task->error = *cw_error_last();
}

// Waking a thread is slow, so each thread that gets up wakes a few more. Needs `lock`.
static void wake_some(void) {
    CW_ASSERT_LOCKED(&lock);
    for (int i = 0; i < CW_MIN(2, open_places - workers_spinning); i++)
        pthread_cond_signal(&place_offered);
}

static job *wait_for_job(void) {
    workers_spinning++;
    for (uint64_t start = cw_clock_ns(); !open_places && cw_clock_ns() - start < SPIN_NS;)
        sched_yield();
    cw_lock_take(&lock);
    workers_spinning--;
    while (!open_places)
        pthread_cond_wait(&place_offered, &lock.mutex);
    job *task = CW_CONTAINER(jobs.next, job, link);
    task->workers++;
    open_places--;
    cw_link_remove(&task->link);
    if (--task->places)
        cw_link_append(&jobs, &task->link);
    wake_some();
    cw_lock_release(&lock);
    return task;
}

static void *serve(void *number) {
    for (;;) {
        job *task = wait_for_job();
        int buffer = cw_double_buffer_take((int)(intptr_t)number);
        if (buffer >= 0) {
            help_with(task, buffer);
            cw_double_buffer_put_back(buffer);
        }
        task->workers--;
    }
    return NULL;
}

static void offer_job(job *task, int places) {
    cw_lock_take(&lock);
    // With fewer workers than asked for the copy is only slower.
    while (workers_started < places &&
           cw_thread_start(serve, (void *)(intptr_t)(workers_started + 1)) == 0)
        workers_started++;
    task->places = places;
    cw_link_append(&jobs, &task->link);
    open_places += places;
    wake_some();
    cw_lock_release(&lock);
}

static void dismiss_workers(job *task) {
    cw_lock_take(&lock);
    open_places -= task->places;
    cw_link_remove(&task->link);
    cw_lock_release(&lock);
    while (task->workers)
        sched_yield();
}

// The best settings measured on 16-core H100 and H200 hosts. More threads make a small copy
// slower, and so do chunks too few to overlap with their DMA.
static const struct {
    size_t up_to;
    int threads;
    size_t chunk_bytes;
} settings[] = {
    {128 * CW_KIB, 1, 128 * CW_KIB},
    {512 * CW_KIB, 4, 128 * CW_KIB},
    {2 * CW_MIB, 4, 256 * CW_KIB},
    {8 * CW_MIB, 6, 256 * CW_KIB},
    {24 * CW_MIB, 12, CW_MIB},
    {96 * CW_MIB, MAX_THREADS, CW_MIB},
    {SIZE_MAX, MAX_THREADS, CW_LARGEST_CHUNK},
};

// Sizes the chunks, and gives the number of threads.
static int choose_settings(cw_chunks *chunks, int limit) {
    const cw_copy_plan *plan = chunks->plan;
    size_t bytes = plan->device_side.bytes, row = 0;
    while (bytes > settings[row].up_to)
        row++;
    // Gathering, swapping and converting keep a thread busy for longer.
    bool is_laborious = plan->host_side.run < 64 || plan->swap || plan->conversion;
    int threads = CW_MIN(settings[row].threads << is_laborious, limit);
    size_t chunk = settings[row].chunk_bytes;
    // Writing past the cache won for all but large uploads and small downloads.
    chunks->streams = plan->upload ? bytes <= 96 * CW_MIB : bytes > 2 * CW_MIB;

    const cw_staging_overrides *tuning = &cw_staging_tuning;
    chunks->chunk_bytes = tuning->chunk_bytes ? tuning->chunk_bytes : chunk;
    if (tuning->streams)
        chunks->streams = tuning->streams == 2;
    if (tuning->threads)
        threads = CW_MIN(tuning->threads, MAX_THREADS);
    return (int)CW_MIN((size_t)threads, (bytes - 1) / chunks->chunk_bytes + 1);
}

static int run_staged(const cw_copy_plan *plan, int buffer) {
    int limit = cw_staging_thread_limit();
    if (limit < 0)
        return -1;
    job task = {.chunks.plan = plan};
    int threads = choose_settings(&task.chunks, limit);
    if (threads > 1)
        offer_job(&task, threads - 1);
    // Its own failure comes first, since it may be an exception that is already raised.
    int status = cw_double_buffer_copy(buffer, &task.chunks);
    if (status)
        task.chunks.stopped = true;
    if (threads > 1)
        dismiss_workers(&task);
    if (status == 0 && task.chunks.stopped) {
        *cw_error_last() = task.error;
        status = -1;
    }
    return status;
}

bool cw_staging_is_direct(const cw_copy_plan *plan) {
    return cw_copy_plan_host_is_packed(plan) && !plan->device_side.ndim && !plan->device_is_host &&
           cw_pinned_covers(plan->host + plan->host_side.src_offset, plan->device_side.bytes);
}

static int try_take_buffer(void *subject) {
    int *buffer = subject;
    *buffer = cw_double_buffer_take(0);
    return *buffer >= 0;
}

int cw_staging_run(const cw_copy_plan *plan) {
    int buffer = -1;
    if (plan->device_side.bytes == 0)
        return 0;
    if (cw_wait_until(try_take_buffer, &buffer))
        return -1;
    int status = cw_staging_is_direct(plan) ? cw_double_buffer_copy_direct(buffer, plan)
                                            : run_staged(plan, buffer);
    cw_double_buffer_put_back(buffer);
    return status;
}
