// Graphs, their nodes, and stream capture.
#pragma once

#include "kernel.h"

typedef struct fake_graph fake_graph;
typedef struct fake_node fake_node;

typedef struct {
    fake_node **items;
    size_t count;
} fake_nodes;

struct fake_conditional {
    CUgraphConditionalHandle handle;
    CUgraphConditionalNodeType type;
    unsigned count;
    fake_graph **bodies; // owned
    CUgraph *handles;
    size_t rounds; // once it is queued
};

typedef struct {
    CUgraphNodeType type;
    union {
        fake_launch launch;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        fake_graph *child;             // owned
        fake_conditional *conditional; // owned
    };
    size_t parameter_bytes;
} fake_work;

struct fake_node {
    fake_object object;
    fake_graph *graph;
    uintptr_t original; // the handle of the node that it was cloned from
    fake_work work;
    fake_nodes dependencies, dependents;
    fake_nodes overlapped; // the dependencies whose edges are programmatic
    void **arguments;      // as last reported
    bool disabled;
    size_t scratch;
};

struct fake_graph {
    fake_object object;
    fake_nodes nodes;
    size_t family; // the same for an original and all that is copied from it
    bool embedded, is_body, capturing, was_instantiated;
};

void fake_nodes_append(fake_nodes *nodes, fake_node *node);
bool fake_nodes_contain(const fake_nodes *nodes, const fake_node *node);
// Looks up handles that must be distinct nodes of the graph. The caller frees the items.
CUresult fake_nodes_find(const fake_graph *graph, const CUgraphNode *handles, size_t count,
                         fake_nodes *nodes);

fake_graph *fake_graph_create(void);
fake_graph *fake_graph_clone(const fake_graph *original);
void fake_graph_destroy(fake_graph *graph);
// NULL if the graph has no clone of that node.
fake_node *fake_graph_find_clone(const fake_graph *graph, CUgraphNode original);
// Takes over the work.
fake_node *fake_graph_add(fake_graph *graph, fake_work work, const fake_nodes *after);
// The same by handles. `status` is that of making the work.
CUresult fake_node_add(CUgraphNode *handle, CUgraph to, const CUgraphNode *after, size_t count,
                       fake_work *work, CUresult status);
// NULL unless it is of this type.
fake_node *fake_node_find(CUgraphNode handle, CUgraphNodeType type);
CUresult fake_graph_enqueue(const fake_graph *graph, fake_stream *stream);

// Such a graph can't be cloned or embedded, and is instantiated only once.
bool fake_graph_has_conditional(const fake_graph *graph);
fake_conditional *fake_conditional_copy(const fake_conditional *node);
void fake_conditional_destroy(fake_conditional *node);
// Queues the next body that is to run, ahead of all else.
fake_progress fake_conditional_run(fake_stream *stream, fake_conditional *node);

// These check the driver's parameters, and make work of them.
CUresult fake_work_of_kernel(fake_work *work, const CUDA_KERNEL_NODE_PARAMS *params);
CUresult fake_work_of_copy(fake_work *work, const CUDA_MEMCPY3D *params);
CUresult fake_work_of_fill(fake_work *work, const CUDA_MEMSET_NODE_PARAMS *params);
CUresult fake_work_of_host(fake_work *work, const CUDA_HOST_NODE_PARAMS *params);
fake_work fake_work_copy(const fake_work *work);
void fake_work_clear(fake_work *work);
// Keeps a kernel's attributes, as setting its parameters does.
void fake_work_replace(fake_work *work, fake_work replacement);
// Queues work other than a child graph.
CUresult fake_work_enqueue(const fake_work *work, fake_stream *stream);

CUresult fake_geometry_set_attribute(fake_geometry *geometry, CUlaunchAttributeID id,
                                     const CUlaunchAttributeValue *value);
void fake_geometry_copy_attributes(fake_geometry *to, const fake_geometry *from);
CUresult fake_window_check(const CUaccessPolicyWindow *window);
// NULL, and a violation, unless it is the handle of a live context.
fake_context *fake_context_find(CUcontext handle);
// Checks the launch, and gives it a copy of the arguments.
CUresult fake_launch_prepare(fake_launch *launch, void **arguments, void **extra);
CUresult fake_launch_check(fake_launch *launch);
CUresult fake_launch_reserve_stack(const fake_launch *launch);
// A pageable source is consumed at once, even in the launch of a graph.
void fake_copy_enqueue(fake_stream *stream, CUdeviceptr dst, CUdeviceptr src, size_t size);
// Whether the bytes can be memory of this type.
bool fake_copy_allows(CUmemorytype type, CUdeviceptr address, size_t size);
CUresult fake_event_record(CUevent handle, fake_stream *stream);
CUresult fake_event_wait(CUevent handle, fake_stream *stream);

// The stream is being captured. Takes over the operation.
void fake_capture_add(fake_stream *stream, fake_op op);
// Ruins the stream's capture, and gives the error for a call that does.
CUresult fake_capture_refuse(fake_stream *stream);
// Ruins all captures in the context; an error if there are any.
CUresult fake_captures_refuse(const fake_context *context);

// What an event stands for when it was last recorded in a capture.
typedef struct {
    unsigned long long capture; // 0 if it was not
    fake_nodes tail;
} fake_cut;

CUresult fake_cut_record(fake_cut *cut, const fake_stream *stream);
CUresult fake_cut_wait(const fake_cut *cut, fake_stream *stream);
// Ruins the capture if it is still under way, and gives the error for asking about the event.
CUresult fake_cut_refuse(const fake_cut *cut);
