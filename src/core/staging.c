#include "core/staging.h"

#include <sched.h>
#include <stdlib.h>

#include "core/context.h"
#include "core/pinned.h"
#include "core/wait.h"
#include "sys/machine.h"

// Two lanes are left over for other callers.
#define MAX_THREADS (CW_MAX_LANES - 2)
// A worker waits this long for the next shipment before it sleeps.
#define SPIN_NS 200000

cw_staging_overrides cw_staging_tuning;

typedef struct {
    cw_chunks chunks;
    cw_link link;
    int seats;          // for more workers; guarded by `lock`
    atomic_int workers; // at work on it
    cw_error error;     // from whoever stopped it
} job;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t seat_offered = PTHREAD_COND_INITIALIZER;
static cw_link jobs = {&jobs, &jobs};
static int workers_started;
static atomic_int open_seats, workers_spinning;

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

static void carry(job *work, int lane) {
    cw_entry entry;
    int status = cw_context_enter(work->chunks.shipment->context, &entry);
    if (status == 0) {
        status = cw_lane_carry(lane, &work->chunks);
        cw_context_leave(&entry);
    }
    if (status && !atomic_exchange(&work->chunks.stopped, true))
        work->error = *cw_error_last();
}

// Waking a thread is slow, so each thread that gets up wakes a few more. Needs `lock`.
static void wake_some(void) {
    for (int i = 0; i < CW_MIN(2, open_seats - workers_spinning); i++)
        pthread_cond_signal(&seat_offered);
}

static job *wait_for_seat(void) {
    workers_spinning++;
    for (uint64_t start = cw_clock_ns(); !open_seats && cw_clock_ns() - start < SPIN_NS;)
        sched_yield();
    pthread_mutex_lock(&lock);
    workers_spinning--;
    while (!open_seats)
        pthread_cond_wait(&seat_offered, &lock);
    job *work = CW_CONTAINER(jobs.next, job, link);
    work->workers++;
    open_seats--;
    cw_link_remove(&work->link);
    if (--work->seats)
        cw_link_append(&jobs, &work->link);
    wake_some();
    pthread_mutex_unlock(&lock);
    return work;
}

static void *serve(void *number) {
    for (;;) {
        job *work = wait_for_seat();
        int lane = cw_lane_take((int)(intptr_t)number);
        if (lane >= 0) {
            carry(work, lane);
            cw_lane_put_back(lane);
        }
        work->workers--;
    }
    return NULL;
}

static void offer_seats(job *work, int seats) {
    pthread_mutex_lock(&lock);
    // With fewer workers than asked for the shipment is only slower.
    while (workers_started < seats &&
           cw_thread_start(serve, (void *)(intptr_t)(workers_started + 1)) == 0)
        workers_started++;
    work->seats = seats;
    cw_link_append(&jobs, &work->link);
    open_seats += seats;
    wake_some();
    pthread_mutex_unlock(&lock);
}

static void dismiss_workers(job *work) {
    pthread_mutex_lock(&lock);
    open_seats -= work->seats;
    cw_link_remove(&work->link);
    pthread_mutex_unlock(&lock);
    while (work->workers)
        sched_yield();
}

// The best settings measured on 16-core H100 and H200 hosts. More threads make a small shipment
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
    {SIZE_MAX, MAX_THREADS, CW_LANE_BUFFER},
};

// Sizes the chunks, and gives the number of threads.
static int plan(cw_chunks *chunks, int limit) {
    const cw_shipment *shipment = chunks->shipment;
    size_t bytes = shipment->host_side.bytes, row = 0;
    while (bytes > settings[row].up_to)
        row++;
    // Gathering and swapping keep a thread busy for longer.
    bool is_laborious = shipment->host_side.run < 64 || shipment->swap;
    int threads = CW_MIN(settings[row].threads << is_laborious, limit);
    size_t chunk = settings[row].chunk_bytes;
    // Writing past the cache won for all but large uploads and small downloads.
    chunks->streams = shipment->upload ? bytes <= 96 * CW_MIB : bytes > 2 * CW_MIB;

    const cw_staging_overrides *tuning = &cw_staging_tuning;
    chunks->chunk_bytes = tuning->chunk_bytes ? tuning->chunk_bytes : chunk;
    if (tuning->streams)
        chunks->streams = tuning->streams == 2;
    if (tuning->threads)
        threads = CW_MIN(tuning->threads, MAX_THREADS);
    return (int)CW_MIN((size_t)threads, (bytes - 1) / chunks->chunk_bytes + 1);
}

static int run_staged(const cw_shipment *shipment, int lane) {
    int limit = cw_staging_thread_limit();
    if (limit < 0)
        return -1;
    job work = {.chunks.shipment = shipment};
    int threads = plan(&work.chunks, limit);
    if (threads > 1)
        offer_seats(&work, threads - 1);
    // Its own failure comes first, since it may be an exception that is already raised.
    int status = cw_lane_carry(lane, &work.chunks);
    if (status)
        work.chunks.stopped = true;
    if (threads > 1)
        dismiss_workers(&work);
    if (status == 0 && work.chunks.stopped) {
        *cw_error_last() = work.error;
        status = -1;
    }
    return status;
}

bool cw_staging_is_direct(const cw_shipment *shipment) {
    return !shipment->host_side.ndim && !shipment->device_side.ndim && !shipment->swap &&
           !shipment->device_is_host &&
           cw_pinned_covers(shipment->host + shipment->host_side.src_offset,
                            shipment->host_side.bytes);
}

static int try_take_lane(void *subject) {
    int *lane = subject;
    *lane = cw_lane_take(0);
    return *lane >= 0;
}

int cw_staging_run(const cw_shipment *shipment) {
    int lane = -1;
    if (shipment->host_side.bytes == 0)
        return 0;
    if (cw_wait_until(try_take_lane, &lane))
        return -1;
    int status = cw_staging_is_direct(shipment) ? cw_lane_carry_direct(lane, shipment)
                                                : run_staged(shipment, lane);
    cw_lane_put_back(lane);
    return status;
}
