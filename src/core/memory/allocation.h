// One block of memory that the GPU can reach, shared by all views of it.
#pragma once

#include "core/base/layout.h"
#include "core/base/task_queue.h"
#include "core/order/history.h"

typedef enum {
    CW_MEMORY_DEVICE,
    CW_MEMORY_MANAGED,
    CW_MEMORY_PINNED
} cw_memory;

typedef enum {
    CW_RESIDENT,
    CW_MOVING, // to or from the host; whoever moves it holds the pool's turn
    CW_SPILLED,
    CW_FREED,
} cw_residence;

// How memory from outside the pool is given back, once the work queued on it has finished.
typedef struct {
    // Runs with the context entered and no lock held.
    void (*release)(CUdeviceptr address, void *owner);
    // If so, it runs on the janitor's thread even when the memory is idle.
    bool blocks;
} cw_lender;

struct cw_allocation {
    atomic_size_t refs;
    cw_context *context; // owned
    cw_memory memory;
    size_t size;
    const cw_lender *lender; // NULL for pool memory
    void *owner;
    cw_task teardown;
    bool foreign;             // a whole range of another library's, shared by all imports from it
    atomic_bool listed;       // whether it can be found by its address
    atomic_bool syncs_memops; // the driver's flag, which reused memory must not inherit

    // The rest is guarded by the context's lock.
    _Atomic cw_residence residence;
    CUdeviceptr address; // changes when a spilled allocation comes back
    void *spill;
    cw_history history;
    cw_link link;         // in one of the pool's lists, or alone
    int holds;            // borrows, graphs and textures: it may not move or be freed
    int transfers;        // unfinished ones: it may not move yet
    bool fixed;           // its address is known outside, so it never moves
    atomic_bool exported; // another library may use it, unseen, until its last reference goes
    atomic_bool exported_to_gpu; // and that use may be work that is still queued then
    atomic_uint holds_taken;     // in all, so far
    cw_task *after_holds;        // to run when `holds` reaches 0
    bool spillable;              // whether `link` is in the pool's list of those
};

static inline cw_access cw_access_whole(cw_allocation *allocation, bool writes) {
    return (cw_access){allocation, {0, allocation->size, writes}};
}

// The first element's address. That of pool memory holds only while it can't be spilled.
static inline CUdeviceptr cw_view_address(const cw_view *view) {
    return view->allocation->address + view->offset;
}

// A number as aligned as that address is, wherever pool memory comes to lie.
static inline size_t cw_view_alignment(const cw_view *view) {
    return view->allocation->lender ? cw_view_address(view) : view->offset;
}

// A record with no memory yet. Does not block.
cw_allocation *cw_allocation_new(cw_context *context, cw_memory memory, size_t size);
// A record of memory from outside the pool. On failure the memory is still the caller's.
cw_allocation *cw_allocation_adopt(cw_context *context, cw_memory memory, CUdeviceptr address,
                                   size_t size, const cw_lender *lender, void *owner);

static inline cw_allocation *cw_allocation_retain(cw_allocation *allocation) {
    atomic_fetch_add_explicit(&allocation->refs, 1, memory_order_relaxed);
    return allocation;
}
// Drops a reference unless it is the last. Does not block.
static inline bool cw_allocation_release_if_shared(cw_allocation *allocation) {
    size_t refs = atomic_load_explicit(&allocation->refs, memory_order_relaxed);
    return refs > 1 && atomic_compare_exchange_strong(&allocation->refs, &refs, refs - 1);
}
// Takes NULL. Never waits for the GPU, but takes the context's lock.
void cw_allocation_release(cw_allocation *allocation);
// Gives the memory back now; the record stays, and refuses all use.
int cw_allocation_free(cw_allocation *allocation);
int cw_allocation_fail_freed(void);

typedef enum {
    CW_PIN_HOLD,   // until cw_allocation_unhold
    CW_PIN_FIX,    // for good
    CW_PIN_VIEW,   // for good, and the host may keep pointers into it
    CW_PIN_EXPORT, // for good, and another library's work may outlast its reference
} cw_pin;

// Makes the allocation resident and keeps it where it is, so that `address` may be read.
int cw_allocation_pin(cw_allocation *allocation, cw_pin pin);
void cw_allocation_unhold(cw_allocation *allocation);

// Waits on the host for all the work and transfers that conflict with the access.
int cw_access_wait(cw_access access);
// The same before the CPU itself touches managed or pinned memory.
int cw_access_wait_for_cpu(cw_access access);
