#include "core/staging/settings.h"

#include <stdlib.h>

#include "sys/machine.h"

// Two double buffers are left over for other callers.
#define MAX_THREADS (CW_DOUBLE_BUFFERS - 2)
#define FIRST_CHUNK (128 * CW_KIB)
// Each candidate is tried this often, since the first try also pins buffers and starts threads.
#define TRIES 2

cw_staging_overrides cw_staging_tuning;

typedef struct {
    int threads;
    size_t chunk_bytes;
    bool uses_memcpy;
} setting;

// The best measured on 16-core H100 and H200 hosts. More threads make a small copy slower, and so
// do chunks too few to overlap with their DMA.
static const struct {
    size_t up_to;
    setting best;
} by_size[] = {
    {128 * CW_KIB, {1, 128 * CW_KIB, false}},
    {512 * CW_KIB, {4, 128 * CW_KIB, false}},
    {2 * CW_MIB, {4, 256 * CW_KIB, false}},
    {8 * CW_MIB, {6, 256 * CW_KIB, false}},
    {24 * CW_MIB, {12, CW_MIB, false}},
    {96 * CW_MIB, {MAX_THREADS, CW_MIB, false}},
    {SIZE_MAX, {MAX_THREADS, CW_LARGEST_CHUNK, false}},
};

// A dense upload's chunks start small anyway, so they may grow further, which saves driver calls.
#define LARGEST_MODEST_UPLOAD (8 * CW_MIB)
static const setting modest_upload = {.threads = 8, .chunk_bytes = CW_MIB};

// For the largest dense uploads no setting wins on all hosts. Where memory is slow, buffers that
// stay in the caches beat fewer calls to the driver.
static const setting candidates[] = {
    {MAX_THREADS, CW_LARGEST_CHUNK, false},
    {MAX_THREADS, CW_LARGEST_CHUNK, true},
    {12, CW_MIB, false},
};
#define CANDIDATES ((int)(sizeof candidates / sizeof *candidates))
// A copy can be slowed by many things, but not sped up, so each keeps its best rate.
static atomic_size_t best_bytes_per_ms[CANDIDATES];
static atomic_size_t trials;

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

static int choose_candidate(void) {
    size_t trial = trials++;
    // Now and then each gets another turn, in case that its first ones were unlucky.
    if (trial < (size_t)TRIES * CANDIDATES || trial % 64 < CANDIDATES)
        return (int)(trial % CANDIDATES);
    int best = 0;
    for (int i = 1; i < CANDIDATES; i++)
        if (best_bytes_per_ms[i] > best_bytes_per_ms[best])
            best = i;
    return best;
}

void cw_staging_learn(const cw_staging_choice *choice, size_t bytes, uint64_t ns) {
    if (choice->trial < 0)
        return;
    size_t rate = (size_t)((double)bytes * 1e6 / (double)(ns + 1));
    if (rate > best_bytes_per_ms[choice->trial])
        best_bytes_per_ms[choice->trial] = rate;
}

static setting choose_setting(const cw_copy_plan *plan, int *trial) {
    size_t row = 0;
    while (plan->device_side.bytes > by_size[row].up_to)
        row++;
    setting chosen = by_size[row].best;
    // Gathering, swapping and converting keep a thread busy for longer.
    if (plan->host_side.run < 64 || plan->swap || plan->conversion)
        chosen.threads *= 2;
    bool is_dense_upload =
        plan->upload && !plan->device_side.ndim && cw_copy_plan_host_is_packed(plan);
    if (is_dense_upload && plan->device_side.bytes > CW_MIB &&
        plan->device_side.bytes <= LARGEST_MODEST_UPLOAD)
        chosen = modest_upload;
    bool is_tried = is_dense_upload && by_size[row].up_to == SIZE_MAX;
    *trial = is_tried ? choose_candidate() : -1;
    return is_tried ? candidates[*trial] : chosen;
}

int cw_staging_choose(cw_chunks *chunks, cw_staging_choice *choice) {
    int limit = cw_staging_thread_limit();
    if (limit < 0)
        return -1;
    const cw_copy_plan *plan = chunks->plan;
    size_t bytes = plan->device_side.bytes;
    setting chosen = choose_setting(plan, &choice->trial);
    chosen.threads = CW_MIN(chosen.threads, limit);
    // Writing past the cache won for all but large uploads and small downloads.
    chunks->streams = plan->upload ? bytes <= 96 * CW_MIB : bytes > 2 * CW_MIB;

    const cw_staging_overrides *tuning = &cw_staging_tuning;
    if (tuning->chunk_bytes)
        chosen.chunk_bytes = tuning->chunk_bytes;
    if (tuning->streams)
        chunks->streams = tuning->streams == 2;
    if (tuning->threads)
        chosen.threads = CW_MIN(tuning->threads, MAX_THREADS);
    if (tuning->chunk_bytes || tuning->streams || tuning->threads)
        choice->trial = -1;
    chunks->chunk_bytes = chosen.chunk_bytes;
    chunks->uses_memcpy = chosen.uses_memcpy;
    // The link is idle until an upload's first chunk has been filled.
    chunks->first_bytes =
        plan->upload ? CW_MIN(FIRST_CHUNK, chosen.chunk_bytes) : chosen.chunk_bytes;
    choice->threads = (int)CW_MIN((size_t)chosen.threads, (bytes - 1) / chunks->first_bytes + 1);
    return 0;
}
