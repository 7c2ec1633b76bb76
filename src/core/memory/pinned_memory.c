#include "core/memory/pinned_memory.h"

#include <stdlib.h>

#include "core/host/pinned.h"
#include "core/order/room.h"

static void destroy(cw_pinned_buffer *buffer) {
    cw_pinned_buffer_destroy(buffer);
    free(buffer);
}

static void release(cw_resource *resource) {
    destroy(((cw_allocation *)resource)->owner);
}

// Freeing managed memory waits for the device by itself, but unpinning does not promise to.
static bool is_used_unseen(const cw_resource *resource) {
    return ((const cw_allocation *)resource)->exported_to_gpu;
}

static const cw_resource_kind kind = {.dispose = cw_allocation_release_when_idle,
                                      .release = release,
                                      .release_blocks = true,
                                      .is_used_unseen = is_used_unseen,
                                      .note_holds = cw_allocation_note_holds};

cw_allocation *cw_pinned_memory_allocate(cw_context *context, size_t size) {
    cw_pinned_buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer ? CW_WITH_ROOM(context, CW_LITTLE_ROOM,
                              cw_pinned_buffer_create_inherited(buffer, CW_MAX(size, 1), context))
               : CW_FAIL_NO_MEMORY()) {
        free(buffer);
        return NULL;
    }
    cw_allocation *allocation =
        cw_allocation_new(&kind, context, CW_MEMORY_PINNED, (uintptr_t)buffer->start, size);
    if (allocation)
        allocation->owner = buffer;
    else
        destroy(buffer);
    return allocation;
}
