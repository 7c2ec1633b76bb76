// What a checked kernel is told of its arrays, and where it reports. Nothing here blocks.
// cudawrap/_compiler/check/protocol.py is the kernel's side of these layouts.
#pragma once

#include "core/order/resource.h"

// In pinned memory, so that neither side needs a copy to see them.
typedef struct {
    atomic_uint interrupted; // set by the host
    atomic_uint failed;      // set by the kernel
} cw_check_signals;

typedef struct {
    uint64_t begin, size;
    uint32_t tag;
} cw_check_bounds;

typedef struct {
    CUdeviceptr pointer;
    cw_check_bounds bounds;
} cw_check_row;

// In device memory. Only Python reads the report.
typedef struct {
    uint32_t stop, tick;
    cw_check_signals *signals;
    uint32_t key, row_count;
    uint64_t report[9];
    cw_check_row rows[]; // by pointer, for those that the kernel loads from memory
} cw_check_state;

// Eight bytes of a parameter that the kernel uses as a pointer.
typedef struct {
    uint32_t parameter, offset;
} cw_check_slot;

// A kind of access that the kernel makes through a slot.
typedef struct {
    uint32_t slot, width, alignment, writes;
} cw_check_limit;

// What a kernel wants in its added parameter.
typedef struct {
    const cw_check_slot *slots;
    const cw_check_limit *limits;
    size_t slot_count, limit_count;
} cw_check_plan;

// An array of the launch. Its resource is NULL if it stands for None.
typedef struct {
    cw_access access;
    size_t first; // where in those bytes its first element is
    size_t room;  // from their start to the end of the allocation; 0 if that is not known
    const CUdeviceptr *slot; // where its address goes, or NULL
    bool is_listed;          // that is in a table of addresses that cudawrap made
} cw_check_operand;

// A launch's operands, which can't move.
typedef struct {
    const cw_check_operand *items;
    size_t count;
} cw_check_operands;

static inline size_t cw_check_state_size(size_t operand_count) {
    return sizeof(cw_check_state) + (operand_count + 1) * sizeof(cw_check_row);
}
// The state as the kernel must find it, from calloc; or NULL.
cw_check_state *cw_check_state_new(cw_check_operands operands, cw_check_signals *signals);

size_t cw_check_parameter_size(const cw_check_plan *plan);
// Fills in all but the state's address, which comes first. `parameters` are the kernel's own.
void cw_check_parameter_fill(CUdeviceptr *parameter, const cw_check_plan *plan,
                             void *const *parameters, cw_check_operands operands,
                             const cw_check_state *state);
