#include "core/graph/host_copy_nodes.h"

#include <stdlib.h>

#include "core/graph/edges.h"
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
    *buffer =
        (cw_view){cw_memory_allocate(CW_MEMORY_PINNED, &context->legacy, HEADER_BYTES + bytes),
                  HEADER_BYTES, host->layout};
    if (!buffer->allocation)
        return -1;
    cw_layout_dense_strides(&host->layout, fortran, strides);
    buffer->layout.strides = strides;
    header *start = (header *)(uintptr_t)buffer->allocation->address;
    cw_pairing pairing;
    cw_pairing_init(&pairing, &buffer->layout, host->layout.strides, false);
    cw_pairing_with_packed(&start->side, &pairing, true);
    start->packing = (cw_packing){.side = &start->side,
                                  .strided = (char *)host->offset,
                                  .buffer = (char *)start + HEADER_BYTES,
                                  .count = bytes};
    return 0;
}

static void fill_buffer(void *start) {
    cw_pack(&((header *)start)->packing);
}

static void drain_buffer(void *start) {
    cw_unpack(&((header *)start)->packing);
}

// Stands in for a disabled node's, so that the executable keeps its shape.
static void do_nothing(void *start) {
    (void)start;
}

// Puts a host node between the node and its neighbours on one side.
static int interpose(cw_graph *graph, cw_node *node, cw_side side, CUhostFn function,
                     const cw_allocation *buffer) {
    cw_vector neighbours = {0}, own = {0};
    cw_vector *before = side == CW_DEPENDENCIES ? &neighbours : &own;
    cw_vector *after = side == CW_DEPENDENCIES ? &own : &neighbours;
    cw_node_draft draft = {.host = {function, (void *)(uintptr_t)buffer->address}};
    cw_node *added = NULL;
    int status = cw_node_draft_plain(&draft, CU_GRAPH_NODE_TYPE_HOST, NULL, 0) ||
                 cw_edges_neighbours(graph, node, side, &neighbours) ||
                 cw_vector_append_pointer(&own, node) ||
                 !(added = cw_graph_add(graph, &draft, before, false, 0));
    if (added)
        draft.params->name = "part of a copy of a NumPy array";
    for (size_t i = 0; status == 0 && i < after->count; i++)
        status = CW_CALL(cuGraphAddDependencies, graph->handle, &added->handle,
                         &CW_NODES(after)[i]->handle, NULL, 1);
    cw_node_params_release(draft.params);
    free(neighbours.items);
    free(own.items);
    return status ? -1 : 0;
}

static int expand(cw_graph *clone, const cw_graph *original) {
    for (size_t i = 0; i < original->nodes.count; i++) {
        const cw_node *model = CW_NODES(&original->nodes)[i];
        cw_node *node = CW_NODES(&clone->nodes)[i];
        const cw_node_params *params = node->params;
        if ((node->child && expand(node->child, model->child)) ||
            (params && params->source_buffer &&
             interpose(clone, node, CW_DEPENDENCIES, model->disabled ? do_nothing : fill_buffer,
                       params->source_buffer)) ||
            (params && params->target_buffer &&
             interpose(clone, node, CW_DEPENDENTS, model->disabled ? do_nothing : drain_buffer,
                       params->target_buffer)))
            return -1;
    }
    return 0;
}

static bool has_host_copies(const cw_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const cw_node *node = CW_NODES(&graph->nodes)[i];
        if (cw_node_params_have_host_copy(node->params) ||
            (node->child && has_host_copies(node->child)))
            return true;
    }
    return false;
}

int cw_host_copy_nodes_insert(const cw_graph *graph, cw_graph **expanded) {
    *expanded = NULL;
    if (!has_host_copies(graph))
        return 0;
    cw_graph *clone = cw_graph_clone(graph);
    if (!clone || expand(clone, graph)) {
        cw_graph_release(clone);
        return -1;
    }
    *expanded = clone;
    return 0;
}
