// Device memory: a private stream-ordered pool for each context, and its accounts.
#pragma once

#include "core/allocation.h"

// Guarded by the context's lock, but for `turn`.
typedef struct {
    CUmemoryPool handle;
    CUstream idle_stream;    // never waits for anything, so what is allocated on it is ready
    CUstream release_stream; // frees what several streams used, after all of them
    size_t device_size;
    size_t limit, spill_limit; // CW_DEFAULT_LIMIT unless set
    size_t in_use, peak, spilled, spillable_bytes;
    uint64_t retired;  // counts the allocations whose memory it has taken back
    cw_link spillable; // least recently used first
    // Dropped allocations that keep their memory and their uses, to serve a request of the same
    // size on the same stream with no driver call.
    cw_link spares;
    size_t spare_count, spare_bytes;
    // Dropped after export. Work that cudawrap can't see may be queued on them, so they are freed
    // only after the whole context has been waited for. So are those that could not be freed.
    cw_link quarantine;
    size_t quarantine_count, quarantine_bytes;
    int captures;      // graph captures under way, which such a wait would ruin
    atomic_ulong turn; // the one thread that may spill and restore, or 0
} cw_pool;

#define CW_DEFAULT_LIMIT SIZE_MAX

typedef struct {
    size_t in_use, cached, spilled, peak, unspillable, free;
} cw_pool_stats;

cw_allocation *cw_pool_allocate(cw_stream *stream, size_t size);
// Takes back the memory of an allocation with no references. True if it keeps the record too.
bool cw_pool_retire(cw_allocation *allocation);

// Shortcuts by way of the spares, which never block and so may hold the GIL. If they decline,
// cw_pool_allocate and cw_allocation_release do the job.
cw_allocation *cw_pool_try_reuse(cw_stream *stream, size_t size);
bool cw_pool_try_keep(cw_allocation *allocation);

int cw_pool_read_stats(cw_context *context, cw_pool_stats *stats);
// Lets the other context's device reach this pool, where the hardware allows it.
int cw_pool_share(cw_context *context, cw_context *peer);
// Gives all unused memory back to the driver.
int cw_pool_trim(cw_context *context);

// These need the context entered.
int cw_pool_init(cw_context *context);
void cw_pool_destroy(cw_context *context);
// Waits for the whole context, and frees the quarantine. Gives what cw_context_wait_idle does.
int cw_pool_settle(cw_context *context);
// Frees the spares, and gives the driver what is free by now.
int cw_pool_shrink(cw_context *context);

// These need it locked as well.
// Gives the allocation an address: 1 if it got one, 0 if there is no room, or -1.
int cw_pool_place(cw_allocation *allocation, CUstream stream);
// Undoes that, after a failure.
void cw_pool_unplace(cw_allocation *allocation, CUstream stream);
// Frees a resident allocation's memory after its uses.
int cw_pool_vacate(cw_allocation *allocation);
void cw_pool_set_spillable(cw_allocation *allocation, bool spillable);
// Makes it the last to be spilled.
void cw_pool_note_use(cw_allocation *allocation);
// The same, after a change in whether the allocation may move.
void cw_pool_touch(cw_allocation *allocation);

int cw_pool_take_turn(cw_pool *pool);
void cw_pool_end_turn(cw_pool *pool);
