// A CUDA context, and making it current. Primary contexts live for good.
#pragma once

#include "core/base/device_traits.h"
#include "core/base/list.h"
#include "core/base/lock.h"
#include "core/base/task_queue.h"

#define CW_MAX_DEVICES 256

// The part of the L2 cache that is set aside for arrays; see launch/persistence.c, whose lock
// guards it.
typedef struct {
    size_t bytes, most;            // of all of them together, and the device's limit
    atomic_bool is_used;           // since the cache was last reset
    size_t raised_from, raised_to; // the limit; the second is 0 unless cudawrap has raised it
} cw_persisting;

struct cw_context {
    atomic_size_t refs;
    CUcontext handle;
    CUdevice device;
    int ordinal;
    bool primary;
    cw_link link;
    cw_task teardown;
    void *wrapper; // the Python object, if there is one; guarded by the GIL

    cw_lock graph_copies_lock; // see graph/copies_lock.h

    // Makes check, enqueue and record one step, and guards the next four.
    cw_lock lock;
    // While only the legacy stream exists, work needs no points. `early_work_end` follows it all.
    bool records_points;
    cw_stream_point *early_work_end;
    int captures; // graph captures under way, which a wait for the whole context would ruin
    struct cw_split *splits; // of its multiprocessors; see partition.c

    // Its parts, which core/context_parts.c builds.
    cw_stream *legacy;
    cw_link streams; // the others
    struct cw_point_cache *point_cache;
    struct cw_builtins *builtins;
    struct cw_buffer_stream *buffer_streams; // one for each double buffer
    struct cw_small_buffers *small_buffers;
    struct cw_pool *pool;

    cw_device_traits traits;
    cw_persisting persisting;
    _Atomic(CUstream) print_stream;     // NULL until a module that prints is loaded
    _Atomic(CUmodule) condition_module; // NULL until a conditional node is made
};

struct cw_room;

typedef struct {
    int (*build)(cw_context *context);
    void (*destroy)(cw_context *context); // after a failed `build` too
    // Gives 1, 0 if there is no more to be had, or -1.
    int (*make_room)(cw_context *context, struct cw_room *room);
} cw_context_builder;

// Call before the first context is made.
void cw_context_set_builder(const cw_context_builder *given);

// What entering a context changed in the calling thread.
typedef struct {
    CUcontext previous;
    bool restores, relaxed;
    CUstreamCaptureMode capture_mode;
} cw_entry;

cw_context *cw_context_primary(int ordinal);
// NULL if it has not been made yet. Does not block.
cw_context *cw_context_primary_if_started(int ordinal);
cw_context *cw_context_create(int ordinal);
// The context with this handle, retained. It must be a primary one, or one of cudawrap's. A green
// context counts as its device's primary one.
cw_context *cw_context_find(CUcontext handle);

// Neither blocks.
static inline cw_context *cw_context_retain(cw_context *context) {
    if (!context->primary)
        context->refs++;
    return context;
}
void cw_context_release(cw_context *context);

// Makes the context current until cw_context_leave.
int cw_context_enter(cw_context *context, cw_entry *entry);
// Its two halves. The first is enough for launches and for recording and awaiting events; without
// the second, an allocation, a query or a wait would ruin any capture in the process.
int cw_context_switch(cw_context *context, cw_entry *entry);
void cw_context_relax(cw_entry *entry);
void cw_context_leave(const cw_entry *entry);

// The builder's `make_room`. Needs the context not locked.
int cw_context_free_memory(cw_context *context, struct cw_room *room);
// The nth other context on its device, from 1, retained; or NULL.
cw_context *cw_context_find_neighbour(const cw_context *context, int nth);
