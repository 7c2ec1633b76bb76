// What the driver knows of an address, and the allocation that an imported address lies in.
#pragma once

#include "core/memory/allocation.h"

// All zeros for an address that CUDA doesn't know. The driver's flags have various widths.
typedef struct {
    CUcontext context; // NULL for pool memory
    CUdeviceptr device_pointer, host_pointer, range_start;
    uint64_t range_size, buffer_id, allowed_handle_types;
    unsigned memory_type, is_managed, sync_memops, mapped, ipc_capable;
    int device_ordinal;
} cw_pointer_info;

// In all of these `here` is any context, to make the call in.
int cw_pointer_query(cw_context *here, CUdeviceptr address, cw_pointer_info *info);
// The context that known memory belongs to, retained.
cw_context *cw_pointer_context(CUdeviceptr address, const cw_pointer_info *info);
int cw_pointer_set_sync_memops(cw_context *here, CUdeviceptr address, bool enabled);

// The allocation, retained, that holds the addresses of the span, which is not empty: cudawrap's
// own, or the shared record of another library's. Pinned memory is taken to belong `here`.
cw_allocation *cw_pointer_import(cw_context *here, cw_span addresses);
