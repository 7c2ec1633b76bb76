#include "core/graph/host_operands.h"

#include <stdlib.h>
#include <string.h>

#include "core/graph/host_copy_buffer.h"
#include "core/graph/kernel_node.h"

// Makes its pinned buffer, and gives the launch that and the host memory as operands.
static int prepare(cw_copied_operand *copy, const cw_host_operand *operand, cw_launch *launch) {
    cw_view buffer;
    int64_t strides[CW_MAX_DIMS];
    const cw_view *host = &operand->host, *device = &operand->device;
    if (cw_host_copy_buffer_create(&buffer, strides, host, false,
                                   device->allocation->resource.context))
        return -1;
    *copy = (cw_copied_operand){buffer.allocation,
                                device->allocation,
                                buffer.offset,
                                device->offset,
                                cw_layout_bytes(&host->layout),
                                operand->writes};
    launch->accesses[launch->access_count++] = cw_view_access(&buffer, true);
    launch->accesses[launch->access_count++] =
        (cw_access){NULL, cw_layout_span(&host->layout, host->offset, operand->writes)};
    return 0;
}

int cw_node_draft_kernel_with_copies(cw_node_draft *draft, const cw_launch *launch,
                                     const cw_host_operand *operands, size_t count) {
    if (!count || !launch->geometry.grid[0])
        return cw_node_draft_kernel(draft, launch);
    cw_launch extended = *launch;
    extended.accesses = calloc(launch->access_count + 2 * count + 1, sizeof(cw_access));
    cw_copied_operand *copies = calloc(count, sizeof *copies);
    int status = extended.accesses && copies ? 0 : CW_FAIL_NO_MEMORY();
    if (status == 0)
        memcpy(extended.accesses, launch->accesses, launch->access_count * sizeof(cw_access));
    for (size_t i = 0; status == 0 && i < count; i++)
        status = prepare(&copies[i], &operands[i], &extended);
    if (status == 0)
        status = cw_node_draft_kernel(draft, &extended);
    for (size_t i = 0; copies && i < count; i++)
        cw_allocation_release(copies[i].buffer);
    free(extended.accesses);
    if (status) {
        free(copies);
        return -1;
    }
    draft->params->copied = copies;
    draft->params->copied_count = count;
    draft->params->has_variant = true;
    return 0;
}
