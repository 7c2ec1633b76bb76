// Kernel launches.
#pragma once

#include "core/launch/module.h"

typedef struct {
    unsigned grid[3], block[3];
    unsigned cluster[3]; // all 0 for none
    unsigned shared;
    bool cooperative;
} cw_geometry;

// A parameter that holds an offset into an allocation, and gets the address added when launched.
typedef struct {
    CUdeviceptr *value;
    const cw_allocation *allocation;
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
} cw_launch;

int cw_launch_run(const cw_launch *launch, cw_stream *stream);

// Puts the module after the accesses, and gives their number with it.
static inline size_t cw_launch_add_module(const cw_launch *launch) {
    cw_allocation *module = launch->function->module;
    launch->accesses[launch->access_count] = cw_access_whole(module, module->exported);
    return launch->access_count + 1;
}

// Call once, when the operands can no longer move.
static inline void cw_launch_relocate(const cw_launch *launch) {
    for (size_t i = 0; i < launch->relocation_count; i++)
        *launch->relocations[i].value += launch->relocations[i].allocation->address;
}

// Lifts the limits that the geometry needs lifted. Needs the context entered.
int cw_function_allow(cw_function *function, const cw_geometry *geometry);
// The threads per block that fill the device best, or -1.
int cw_function_best_block(cw_function *function, unsigned shared);
// How many blocks a multiprocessor can run at once, or -1.
int cw_function_occupancy(cw_function *function, unsigned threads, unsigned shared);
int cw_function_attribute(const cw_function *function, CUfunction_attribute attribute, int *value);
