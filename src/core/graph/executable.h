// What a graph keeps once it has been instantiated. All of this needs the graph locked.
#pragma once

#include "core/base/vector.h"
#include "core/graph/node_params.h"

typedef struct {
    cw_context *context;      // its graph's
    CUgraphExec handle;       // NULL if the graph has changed
    CUgraph expanded;         // if it was instantiated from a clone, as expansion.h makes, that
    bool knows_nodes;         // it has not been updated from another graph
    uint64_t partitioned_for; // the serial of the partition's stream that it was made for, or 0
    bool is_surveyed;
    cw_vector accesses; // merged; those of host memory first, then each allocation's together
    size_t host_count;
    cw_vector owners;
    // The driver orders an executable's launches, and this orders those of the next after them.
    cw_stream_point *latest;
    bool is_new;
} cw_executable;

// One that has no driver's executable yet, or NULL.
cw_executable *cw_executable_create(cw_context *context);
// Destroys the driver's executable, which the next launch makes anew.
void cw_executable_drop(cw_executable *executable);
// Both take NULL. The first is for a change that may touch other memory too.
void cw_executable_expire(cw_executable *executable);
void cw_executable_destroy(cw_executable *executable);
// Takes NULL too. Follows a change of one node's parameters, or drops the driver's executable.
void cw_executable_update_node(cw_executable *executable, CUgraphNode node,
                               const cw_node_draft *draft, bool touches_the_same);
// The handle that the driver's executable knows a node of the graph by.
int cw_executable_find_node(const cw_executable *executable, CUgraphNode node, CUgraphNode *found);
