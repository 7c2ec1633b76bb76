#include "core/graph/capture.h"

#include <stdlib.h>

#include "core/order/event.h"

struct cw_capture {
    cuuint64_t id;
    cw_vector streams; // owned; the origin is first
    cw_event *start, *join;
    bool ruined;
};

// What the driver knows of a stream's capture.
typedef struct {
    CUstreamCaptureStatus status;
    cuuint64_t id;
    CUgraph graph;
    const CUgraphNode *tail; // what its next node follows
    const CUgraphEdgeData *data;
    size_t tail_count;
} progress;

static int read_progress(const cw_stream *stream, progress *now) {
    *now = (progress){0};
    return CW_CALL(cuStreamGetCaptureInfo, stream->handle, &now->status, &now->id, &now->graph,
                   &now->tail, &now->data, &now->tail_count);
}

static cw_stream *origin_of(const cw_capture *capture) {
    return CW_ITEMS(&capture->streams, cw_stream *)[0];
}

static int fail_ruined(void) {
    return CW_FAIL(CW_ERROR_STATE,
                   "this capture has been ruined by a call that can't be recorded, such as "
                   "another library waiting for the stream or the device; its graph is lost");
}

int cw_capture_fail_ended(void) {
    return CW_FAIL(CW_ERROR_STATE, "another thread ended the capture of this stream");
}

int cw_capture_refuse(const char *what) {
    return CW_FAIL(CW_ERROR_STATE,
                   "%s can't be recorded in a graph, and this stream is being captured. Do it "
                   "before or after the capture.",
                   what);
}

void cw_capture_ruin(cw_graph *graph) {
    graph->capture->ruined = true;
}

int cw_capture_check(cw_graph *graph) {
    progress now;
    if (read_progress(origin_of(graph->capture), &now))
        return -1;
    if (graph->capture->ruined || now.status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return fail_ruined();
    return 0;
}

// There is room in the list. Needs the context locked.
static void enlist(cw_graph *graph, cw_stream *stream) {
    cw_vector *streams = &graph->capture->streams;
    CW_ITEMS(streams, cw_stream *)[streams->count++] = cw_stream_retain(stream);
    stream->recorder = graph;
}

static void destroy(cw_capture *capture) {
    for (size_t i = 0; i < capture->streams.count; i++)
        cw_stream_release(CW_ITEMS(&capture->streams, cw_stream *)[i]);
    free(capture->streams.items);
    cw_event_destroy(capture->start);
    cw_event_destroy(capture->join);
    free(capture);
}

// Needs the context entered and locked.
static int start(cw_graph *graph, cw_stream *origin) {
    cw_capture *capture = graph->capture;
    // In any other mode an allocation or a free, on any stream, would ruin it.
    if (CW_CALL(cuStreamBeginCapture, origin->handle, CU_STREAM_CAPTURE_MODE_RELAXED))
        return -1;
    progress now;
    if (read_progress(origin, &now) ||
        CW_CALL(cuEventRecord, capture->start->handle, origin->handle)) {
        CUgraph unwanted = NULL;
        if (cw_cu.cuStreamEndCapture(origin->handle, &unwanted) == CUDA_SUCCESS)
            cw_cu.cuGraphDestroy(unwanted);
        return -1;
    }
    capture->id = now.id;
    graph->handle = now.graph;
    enlist(cw_graph_retain(graph), origin);
    origin->context->pool.captures++;
    return 0;
}

cw_graph *cw_capture_begin(cw_stream *origin) {
    cw_context *context = origin->context;
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return NULL;
    cw_graph *graph = cw_graph_new(context, NULL);
    cw_capture *capture = calloc(1, sizeof *capture);
    int status = !graph || (!capture && CW_FAIL_NO_MEMORY()) ||
                 cw_vector_reserve(&capture->streams, 1, sizeof(cw_stream *)) ||
                 !(capture->start = cw_event_create(context, false)) ||
                 !(capture->join = cw_event_create(context, false));
    if (status == 0) {
        graph->capture = capture;
        pthread_mutex_lock(&context->lock);
        status = start(graph, origin);
        pthread_mutex_unlock(&context->lock);
    }
    if (status && capture)
        destroy(capture);
    if (status)
        cw_graph_release(graph);
    cw_context_leave(&entry);
    return status ? NULL : graph;
}

// Needs the context locked.
static int join(cw_graph *graph, cw_stream *stream) {
    cw_capture *capture = graph->capture;
    progress now;
    if (cw_vector_reserve(&capture->streams, capture->streams.count + 1, sizeof(cw_stream *)) ||
        read_progress(stream, &now))
        return -1;
    if (now.status == CU_STREAM_CAPTURE_STATUS_NONE) {
        if (CW_CALL(cuStreamWaitEvent, stream->handle, capture->start->handle, 0))
            return -1;
    } else if (now.status != CU_STREAM_CAPTURE_STATUS_ACTIVE || now.id != capture->id) {
        return CW_FAIL(CW_ERROR_STATE, "this stream is being recorded by another capture");
    }
    enlist(graph, stream);
    return 0;
}

int cw_capture_join(cw_graph *graph, cw_stream *stream) {
    if (!graph->capture)
        return cw_capture_fail_ended();
    pthread_mutex_lock(&graph->context->lock);
    int status = stream->recorder == graph ? 0 : join(graph, stream);
    pthread_mutex_unlock(&graph->context->lock);
    return status;
}

static int list_tail(cw_graph *graph, const cw_stream *stream, cw_vector *nodes) {
    progress now;
    if (read_progress(stream, &now))
        return -1;
    for (size_t i = 0; i < now.tail_count; i++) {
        if (!cw_graph_find_handle(graph, now.tail[i]) &&
            cw_graph_adopt_nodes(graph, graph->nodes.count))
            return -1;
        cw_node *node = cw_graph_find_handle(graph, now.tail[i]);
        if (!node)
            return CW_FAIL(CW_ERROR_STATE, "another thread is recording on this stream");
        if (cw_vector_append_pointer(nodes, node))
            return -1;
    }
    return 0;
}

cw_node *cw_capture_add(cw_graph *graph, cw_stream *stream, const cw_node_draft *draft) {
    cw_vector after = {0};
    cw_node *node = NULL;
    if ((graph->capture ? list_tail(graph, stream, &after) : cw_capture_fail_ended()) == 0)
        node = cw_graph_add(graph, draft, &after, true, stream->serial);
    free(after.items);
    if (node && CW_CALL(cuStreamUpdateCaptureDependencies, stream->handle, &node->handle, NULL, 1,
                        CU_STREAM_SET_CAPTURE_DEPENDENCIES)) {
        cw_capture_ruin(graph);
        return NULL;
    }
    return node;
}

int cw_capture_fence(cw_stream *stream, const cw_access *accesses, size_t count) {
    pthread_mutex_lock(&stream->context->lock);
    cw_graph *graph = stream->recorder ? cw_graph_retain(stream->recorder) : NULL;
    pthread_mutex_unlock(&stream->context->lock);
    if (!graph)
        return 0;
    cw_node_draft draft;
    cw_entry entry;
    int state = -1;
    if (cw_node_draft_plain(&draft, CU_GRAPH_NODE_TYPE_EMPTY, accesses, count) == 0 &&
        cw_graph_lock(graph, &entry) == 0) {
        draft.params->name = "use of an array";
        state = cw_capture_add(graph, stream, &draft) ? 1 : -1;
        cw_graph_unlock(graph, &entry);
    }
    cw_node_params_release(draft.params);
    cw_graph_release(graph);
    return state;
}

// The driver ends a capture only when all its streams have come back to the origin.
static int rejoin(const cw_capture *capture) {
    for (size_t i = 1; i < capture->streams.count; i++)
        if (CW_CALL(cuEventRecord, capture->join->handle,
                    CW_ITEMS(&capture->streams, cw_stream *)[i]->handle) ||
            CW_CALL(cuStreamWaitEvent, origin_of(capture)->handle, capture->join->handle, 0))
            return -1;
    return 0;
}

// Needs the context locked.
static int finish(cw_graph *graph, int status) {
    cw_capture *capture = graph->capture;
    cw_error cause = *cw_error_last();
    // Even after a failure, so that the driver finds no stream left out.
    if (rejoin(capture) && status == 0) {
        cause = *cw_error_last();
        status = -1;
    }
    graph->handle = NULL;
    CUgraph handle = NULL;
    CUresult result = cw_cu.cuStreamEndCapture(origin_of(capture)->handle, &handle);
    if (result != CUDA_SUCCESS && cw_stream_is_capturing(origin_of(capture)) == 1)
        result = cw_cu.cuStreamEndCapture(origin_of(capture)->handle, &handle);
    if (cw_driver_check(result, "cuStreamEndCapture") == 0)
        graph->handle = handle;
    else if (cw_error_last()->code == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        cw_error_append(" Another library forked a stream from the captured one, and did not "
                        "make the captured one wait for it.");
    if (status)
        *cw_error_last() = cause;
    for (size_t i = 0; i < capture->streams.count; i++)
        CW_ITEMS(&capture->streams, cw_stream *)[i]->recorder = NULL;
    graph->context->pool.captures--;
    return graph->handle ? status : -1;
}

int cw_capture_end(cw_graph *graph, bool keeps) {
    cw_entry entry;
    // A capture that stays open bars every wait for the device, so ending it gets a second try.
    int failed = cw_graph_lock_any(graph, &entry);
    if (failed && cw_graph_lock_any(graph, &entry))
        return -1;
    int status = keeps ? cw_capture_check(graph) : -1;
    pthread_mutex_lock(&graph->context->lock);
    status = finish(graph, status);
    pthread_mutex_unlock(&graph->context->lock);
    destroy(graph->capture);
    graph->capture = NULL;
    if (status || (status = cw_graph_adopt_nodes(graph, graph->nodes.count)))
        cw_graph_close(graph);
    // Barriers did not count while it was recorded.
    cw_graph_note_edit(graph, false);
    cw_graph_unlock(graph, &entry);
    cw_graph_release(graph);
    return keeps ? status : 0;
}
