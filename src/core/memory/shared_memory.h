// Device memory that several processes can map. The driver keeps it for as long as any process has
// a mapping or a file descriptor of it. A process maps it once, so all arrays on it share a
// history.
#pragma once

#include "core/memory/allocation.h"

// Random, and the same in every process.
typedef struct {
    unsigned char bytes[16];
} cw_shared_id;

CW_APART cw_allocation *cw_shared_memory_allocate(cw_context *context, size_t size);
// Does not block.
bool cw_allocation_is_shared(const cw_allocation *allocation);
// Gives a new file descriptor, or -1.
int cw_shared_memory_export(cw_allocation *allocation, cw_shared_id *id);
// This process's allocation, retained; or NULL if it has none.
cw_allocation *cw_shared_memory_find(const cw_shared_id *id);
// The same, but maps the memory in the context if need be. The descriptor stays the caller's.
cw_allocation *cw_shared_memory_open(cw_context *context, const cw_shared_id *id, int descriptor,
                                     size_t size);
