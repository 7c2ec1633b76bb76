// What a graph's node does: the memory that it holds, and its parameters for the driver.
#pragma once

#include "core/launch/builtin.h"
#include "core/launch/launch.h"

// Never changes, so a graph's clones, parents and executables share it.
typedef struct {
    atomic_size_t refs;
    cw_task teardown;
    CUgraphNodeType type;
    void *owner;      // the Python objects that it needs, which each graph keeps alive itself
    bool needs_owner; // while it runs too, since no allocation's record of uses covers them
    bool is_barrier;  // it has no operands to be ordered by
    bool has_variant; // there is more to it than the driver's SetParams calls change
    const char *name; // a kernel's, which the owner keeps; else what it does
    cw_geometry geometry;
    size_t bytes;
    const cw_allocation *source_buffer, *target_buffer; // among the accesses, or NULL
    size_t access_count;
    // Each allocation is held. Without one, the span is the addresses of ordinary host memory.
    cw_access accesses[];
} cw_node_params;

// Work that is about to be put in a node. It points into itself, so it is not copied.
typedef struct {
    cw_node_params *params; // the caller releases it
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        const cw_graph *child; // which no other thread can reach
    };
    cw_builtin_call builtin;
    void *builtin_parameters[2];
} cw_node_draft;

// Sets only the work, for the types whose parameters the caller fills in.
int cw_node_draft_plain(cw_node_draft *draft, CUgraphNodeType type, const cw_access *accesses,
                        size_t count);
// These three give an empty node if there is nothing to do.
int cw_node_draft_kernel(cw_node_draft *draft, const cw_launch *launch);
// The views share no bytes. One without an allocation is host memory, at the address `offset`.
int cw_node_draft_copy(cw_node_draft *draft, cw_context *context, const cw_view *dst,
                       const cw_view *src);
// The item has at most CW_FILL_BYTES.
int cw_node_draft_fill(cw_node_draft *draft, const cw_view *dst, const void *item);

// These take NULL.
static inline bool cw_node_params_have_host_copy(const cw_node_params *params) {
    return params && (params->source_buffer || params->target_buffer);
}
static inline cw_node_params *cw_node_params_retain(cw_node_params *params) {
    if (params)
        params->refs++;
    return params;
}
void cw_node_params_release(cw_node_params *params);

// These need the context entered.
int cw_node_draft_add(const cw_node_draft *draft, const cw_context *context, CUgraph graph,
                      const CUgraphNode *after, size_t count, CUgraphNode *node);
// The node is of the recipe's type, and neither has a variant.
int cw_node_draft_set(const cw_node_draft *draft, CUgraphNode node);
// Whether the driver could make the same change in the executable.
bool cw_node_draft_set_in_executable(const cw_node_draft *draft, const cw_context *context,
                                     CUgraphExec executable, CUgraphNode node);
