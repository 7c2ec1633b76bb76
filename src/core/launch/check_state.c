#include "core/launch/check_state.h"

#include <stdlib.h>
#include <string.h>

#define LOWEST_ADDRESS (4 * CW_MIB)
#define READ_ONLY 1U
#define TAG_SHIFT 2

static const cw_check_bounds unknown = {LOWEST_ADDRESS, 1ULL << 62, 0};

static CUdeviceptr begin_of(const cw_check_operand *operand) {
    return operand->access.resource ? cw_access_address(operand->access) : 0;
}

static CUdeviceptr pointer_of(const cw_check_operand *operand) {
    return begin_of(operand) + operand->first;
}

// Each operand has two numbers. The second is for bounds that are open below.
static cw_check_bounds exact_bounds(cw_check_operands operands, size_t index) {
    const cw_check_operand *operand = &operands.items[index];
    return (cw_check_bounds){begin_of(operand), cw_access_size(operand->access),
                             (uint32_t)(2 * index + 1) << TAG_SHIFT |
                                 (operand->access.span.writes ? 0 : READ_ONLY)};
}

static cw_check_bounds open_below(cw_check_bounds bounds) {
    if (bounds.begin == LOWEST_ADDRESS)
        return bounds;
    return (cw_check_bounds){LOWEST_ADDRESS, bounds.begin + bounds.size - LOWEST_ADDRESS,
                             bounds.tag + (1U << TAG_SHIFT)};
}

// A pointer from memory that equals an array's may have been made from its base, or be the end of
// another array. Only one from cudawrap's own table surely means that array.
static cw_check_bounds bounds_from_memory(cw_check_operands operands, size_t index) {
    const cw_check_operand *operand = &operands.items[index];
    cw_check_bounds bounds = exact_bounds(operands, index);
    if (operand->is_listed)
        return bounds;
    if (!operand->room)
        return unknown;
    return open_below((cw_check_bounds){bounds.begin, operand->room, bounds.tag & ~READ_ONLY});
}

// Bounds that allow what either does.
static cw_check_bounds widest(cw_check_bounds a, cw_check_bounds b) {
    cw_check_bounds longer = a.begin + a.size >= b.begin + b.size ? a : b;
    longer.tag &= ~READ_ONLY | (a.tag & b.tag);
    return a.begin == b.begin ? longer : open_below(longer);
}

static int compare_rows(const void *left, const void *right) {
    const cw_check_row *a = left, *b = right;
    return (a->pointer > b->pointer) - (a->pointer < b->pointer);
}

static cw_check_row *find_row(const cw_check_state *state, CUdeviceptr pointer) {
    return bsearch(&(cw_check_row){.pointer = pointer}, state->rows, state->row_count,
                   sizeof(cw_check_row), compare_rows);
}

static void sort_and_merge(cw_check_state *state) {
    cw_check_row *rows = state->rows, *last = rows;
    qsort(rows, state->row_count, sizeof *rows, compare_rows);
    for (size_t i = 1; i < state->row_count; i++) {
        if (rows[i].pointer == last->pointer)
            last->bounds = widest(last->bounds, rows[i].bounds);
        else
            *++last = rows[i];
    }
    state->row_count = (uint32_t)(last - rows) + 1;
}

cw_check_state *cw_check_state_new(cw_check_operands operands, cw_check_signals *signals) {
    cw_check_state *state = calloc(1, cw_check_state_size(operands.count));
    if (!state) {
        (void)CW_FAIL_NO_MEMORY();
        return NULL;
    }
    state->signals = signals;
    state->rows[state->row_count++].bounds = unknown;
    for (size_t i = 0; i < operands.count; i++)
        if (cw_access_size(operands.items[i].access))
            state->rows[state->row_count++] =
                (cw_check_row){pointer_of(&operands.items[i]), bounds_from_memory(operands, i)};
    sort_and_merge(state);
    // The end of one array, which a kernel may keep and step back from, can be the next's start.
    for (size_t i = 0; i < operands.count; i++) {
        size_t size = cw_access_size(operands.items[i].access);
        cw_check_row *next = size ? find_row(state, begin_of(&operands.items[i]) + size) : NULL;
        if (next)
            next->bounds = open_below(next->bounds);
    }
    return state;
}

size_t cw_check_parameter_size(const cw_check_plan *plan) {
    return sizeof(CUdeviceptr) + plan->slot_count * sizeof(cw_check_bounds) +
           plan->limit_count * sizeof(uint64_t);
}

// Where a kernel has found two pointers equal, its compiler may write through either.
static bool may_be_written(cw_check_operands operands, CUdeviceptr pointer) {
    for (size_t i = 0; i < operands.count; i++)
        if (operands.items[i].access.span.writes && pointer_of(&operands.items[i]) == pointer)
            return true;
    return false;
}

static cw_check_row resolve(const char *slot, cw_check_operands operands,
                            const cw_check_state *state) {
    for (size_t i = 0; i < operands.count; i++) {
        if ((const char *)operands.items[i].slot != slot)
            continue;
        cw_check_row row = {pointer_of(&operands.items[i]), exact_bounds(operands, i)};
        if (may_be_written(operands, row.pointer))
            row.bounds.tag &= ~READ_ONLY;
        return row;
    }
    CUdeviceptr raw = 0;
    memcpy(&raw, slot, sizeof raw);
    const cw_check_row *listed = find_row(state, raw);
    return listed ? *listed : (cw_check_row){raw, unknown};
}

static uint64_t limit_for(const cw_check_limit *limit, cw_check_row row) {
    bool is_refused = (limit->writes && (row.bounds.tag & READ_ONLY)) ||
                      row.pointer % limit->alignment || row.bounds.size < limit->width;
    return is_refused ? 0 : row.bounds.size - limit->width + 1;
}

void cw_check_parameter_fill(CUdeviceptr *parameter, const cw_check_plan *plan,
                             void *const *parameters, cw_check_operands operands,
                             const cw_check_state *state) {
    cw_check_bounds *bounds = (cw_check_bounds *)(parameter + 1);
    uint64_t *limits = (uint64_t *)(bounds + plan->slot_count);
    for (size_t i = 0; i < plan->slot_count; i++) {
        cw_check_slot slot = plan->slots[i];
        cw_check_row row =
            resolve((const char *)parameters[slot.parameter] + slot.offset, operands, state);
        bounds[i] = row.bounds;
        for (size_t j = 0; j < plan->limit_count; j++)
            if (plan->limits[j].slot == i)
                limits[j] = limit_for(&plan->limits[j], row);
    }
}
