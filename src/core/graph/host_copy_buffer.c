#include "core/graph/host_copy_buffer.h"

#include "core/host/pack.h"
#include "core/memory/memory.h"

#define HEADER_BYTES (2 * CW_KIB)

// It lies at the start of the buffer, which outlives every launch that uses it.
typedef struct {
    cw_pairing side;
    cw_packing packing;
} header;

_Static_assert(sizeof(header) <= HEADER_BYTES, "the header must fit before the bytes");

int cw_host_copy_buffer_create(cw_view *buffer, int64_t strides[CW_MAX_DIMS], const cw_view *host,
                               bool fortran, cw_context *context) {
    size_t bytes = cw_layout_bytes(&host->layout);
    *buffer = (cw_view){cw_memory_allocate(CW_MEMORY_PINNED, context->legacy, HEADER_BYTES + bytes),
                        HEADER_BYTES, host->layout};
    if (!buffer->allocation)
        return -1;
    cw_layout_dense_strides(&host->layout, fortran, strides);
    buffer->layout.strides = strides;
    header *start = (header *)(uintptr_t)buffer->allocation->resource.address;
    cw_pairing pairing;
    cw_pairing_init(&pairing, &buffer->layout, host->layout.strides, false);
    cw_pairing_with_packed(&start->side, &pairing, true);
    start->packing = (cw_packing){.side = &start->side,
                                  .strided = (char *)host->offset,
                                  .buffer = (char *)start + HEADER_BYTES,
                                  .count = bytes};
    return 0;
}

void cw_host_copy_buffer_fill(void *start) {
    cw_pack(&((header *)start)->packing);
}

void cw_host_copy_buffer_drain(void *start) {
    cw_unpack(&((header *)start)->packing);
}
