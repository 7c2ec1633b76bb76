// All that one launch of a kernel is given.
#pragma once

#include "core/launch/function.h"
#include "core/launch/stopwatch.h"

// In a packed struct, an address may lie anywhere.
typedef CUdeviceptr cw_packed_address __attribute__((aligned(1), may_alias));

// A parameter that holds an offset into an allocation, and gets the address added when launched.
typedef struct {
    cw_packed_address *value;
    const cw_resource *resource;
} cw_relocation;

typedef struct {
    cw_function *function;
    const char *name;
    cw_geometry geometry;
    void **parameters;   // point to the slots that the function was found with
    cw_access *accesses; // with room for one more, the module
    size_t access_count;
    cw_relocation *relocations;
    size_t relocation_count;
    const cw_stopwatch *stopwatch; // NULL unless the launch is to be timed
} cw_launch;

// Puts the module after the accesses, and gives their number with it.
static inline size_t cw_launch_add_module(const cw_launch *launch) {
    cw_resource *module = &launch->function->module->resource;
    launch->accesses[launch->access_count] = cw_access_all(module, module->every_use_writes);
    return launch->access_count + 1;
}

// Call once, when the operands can no longer move.
static inline void cw_launch_relocate(const cw_launch *launch) {
    for (size_t i = 0; i < launch->relocation_count; i++)
        *launch->relocations[i].value += launch->relocations[i].resource->address;
}

static inline void cw_launch_undo_relocation(const cw_launch *launch) {
    for (size_t i = 0; i < launch->relocation_count; i++)
        *launch->relocations[i].value -= launch->relocations[i].resource->address;
}

static inline void cw_launch_note_stack(const cw_launch *launch) {
    if (launch->function->has_unbounded_stack)
        cw_driver_suspect_stack(launch->name);
}
