#include "core/graph/capture.h"

#include <stdlib.h>

#include "core/graph/copies_lock.h"
#include "core/graph/edit.h"
#include "core/order/room.h"

static int list_tail(cw_graph *graph, const cw_stream *stream, cw_vector *nodes) {
    cw_capture_progress now;
    if (cw_capture_read_progress(stream, &now))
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
    CW_ASSERT_LOCKED(&graph->root->lock);
    cw_vector after = {0};
    cw_node *node = NULL;
    if ((graph->capture ? list_tail(graph, stream, &after) : cw_stream_fail_capture_ended()) == 0)
        node = cw_graph_add(graph, draft, &after, true, stream);
    free(after.items);
    if (node && CW_CALL(cuStreamUpdateCaptureDependencies, stream->handle, &node->handle, NULL, 1,
                        CU_STREAM_SET_CAPTURE_DEPENDENCIES)) {
        graph->capture->ruined = true;
        return NULL;
    }
    return node;
}

static int note_operands(cw_stream *stream, const cw_access *accesses, size_t count) {
    cw_lock_take(&stream->context->lock);
    cw_graph *graph = stream->recording ? cw_graph_retain(stream->recording) : NULL;
    cw_lock_release(&stream->context->lock);
    if (!graph)
        return 0;
    cw_node_draft draft;
    cw_entry entry;
    int state = -1;
    if (cw_node_draft_init(&draft, &cw_empty_node_kind, accesses, count) == 0 &&
        cw_graph_lock(graph, &entry) == 0) {
        draft.params->name = "use of an array";
        state = cw_capture_add(graph, stream, &draft) ? 1 : -1;
        cw_graph_unlock(graph, &entry);
    }
    cw_node_params_release(draft.params);
    cw_graph_release(graph);
    return state;
}

static const cw_recorder recorder = {note_operands};

// There is room in the list. Needs the context locked.
static void enlist(cw_graph *graph, cw_stream *stream) {
    CW_ASSERT_LOCKED(&graph->context->lock);
    cw_vector *streams = &graph->capture->streams;
    CW_ITEMS(streams, cw_stream *)[streams->count++] = cw_stream_retain(stream);
    stream->recording = graph;
    stream->recorder = &recorder;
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
    CW_ASSERT_LOCKED(&graph->context->lock);
    cw_capture *capture = graph->capture;
    // In any other mode an allocation or a free, on any stream, would ruin it.
    if (cw_stream_mark_before_capture(origin) ||
        CW_CALL(cuStreamBeginCapture, origin->handle, CU_STREAM_CAPTURE_MODE_RELAXED))
        return -1;
    cw_capture_progress now;
    if (cw_capture_read_progress(origin, &now) ||
        CW_CALL(cuEventRecord, capture->start->handle, origin->handle)) {
        CUgraph unwanted = NULL;
        if (cw_cu.cuStreamEndCapture(origin->handle, &unwanted) == CUDA_SUCCESS)
            cw_cu.cuGraphDestroy(unwanted);
        return -1;
    }
    capture->id = now.id;
    graph->handle = now.graph;
    enlist(cw_graph_retain(graph), origin);
    origin->context->captures++;
    return 0;
}

static int lock_and_start(cw_graph *graph, cw_stream *origin) {
    cw_lock_take(&cw_persisting_lock);
    cw_lock_take(&graph->context->lock);
    int status = start(graph, origin);
    cw_lock_release(&graph->context->lock);
    cw_lock_release(&cw_persisting_lock);
    return status;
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
        status = CW_WITH_ROOM(context, CW_LITTLE_ROOM, lock_and_start(graph, origin));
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
    CW_ASSERT_LOCKED(&graph->context->lock);
    cw_capture *capture = graph->capture;
    cw_capture_progress now;
    if (cw_vector_reserve(&capture->streams, capture->streams.count + 1, sizeof(cw_stream *)) ||
        cw_capture_read_progress(stream, &now))
        return -1;
    if (now.status == CU_STREAM_CAPTURE_STATUS_NONE) {
        if (cw_stream_mark_before_capture(stream) ||
            CW_CALL(cuStreamWaitEvent, stream->handle, capture->start->handle, 0))
            return -1;
    } else if (now.status != CU_STREAM_CAPTURE_STATUS_ACTIVE || now.id != capture->id) {
        return CW_FAIL(CW_ERROR_STATE, "this stream is being recorded by another capture");
    }
    enlist(graph, stream);
    return 0;
}

int cw_capture_join(cw_graph *graph, cw_stream *stream) {
    CW_ASSERT_LOCKED(&graph->root->lock);
    if (!graph->capture)
        return cw_stream_fail_capture_ended();
    cw_lock_take(&graph->context->lock);
    int status = stream->recording == graph ? 0 : join(graph, stream);
    cw_lock_release(&graph->context->lock);
    return status;
}

// The driver ends a capture only when all its streams have come back to the origin.
static int rejoin(const cw_capture *capture) {
    for (size_t i = 1; i < capture->streams.count; i++)
        if (CW_CALL(cuEventRecord, capture->join->handle,
                    CW_ITEMS(&capture->streams, cw_stream *)[i]->handle) ||
            CW_CALL(cuStreamWaitEvent, cw_capture_origin(capture)->handle, capture->join->handle,
                    0))
            return -1;
    return 0;
}

// Needs the context locked.
static int finish(cw_graph *graph, int status) {
    CW_ASSERT_LOCKED(&graph->context->lock);
    cw_capture *capture = graph->capture;
    cw_error cause = *cw_error_last();
    // Even after a failure, so that the driver finds no stream left out.
    if (rejoin(capture) && status == 0) {
        cause = *cw_error_last();
        status = -1;
    }
    graph->handle = NULL;
    CUgraph handle = NULL;
    CUresult result = cw_cu.cuStreamEndCapture(cw_capture_origin(capture)->handle, &handle);
    if (result != CUDA_SUCCESS && cw_stream_is_capturing(cw_capture_origin(capture)) == 1)
        result = cw_cu.cuStreamEndCapture(cw_capture_origin(capture)->handle, &handle);
    if (cw_driver_check(result, "cuStreamEndCapture") == 0)
        graph->handle = handle;
    else if (cw_error_last()->code == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        cw_error_append(" Another library forked a stream from the captured one, and did not "
                        "make the captured one wait for it.");
    if (status)
        *cw_error_last() = cause;
    for (size_t i = 0; i < capture->streams.count; i++) {
        cw_stream *stream = CW_ITEMS(&capture->streams, cw_stream *)[i];
        stream->recorder = NULL;
        stream->recording = NULL;
    }
    graph->context->captures--;
    return graph->handle ? status : -1;
}

static int lock_and_finish(cw_graph *graph, int status) {
    cw_lock_take(&graph->context->lock);
    status = finish(graph, status);
    cw_lock_release(&graph->context->lock);
    return status;
}

int cw_capture_end(cw_graph *graph, bool keeps) {
    cw_entry entry;
    // A capture that stays open bars every wait for the device, so ending it gets a second try.
    int failed = cw_graph_lock_any(graph, &entry);
    if (failed && cw_graph_lock_any(graph, &entry))
        return -1;
    int status = keeps ? cw_capture_check(graph->capture) : -1;
    // The driver destroys the graph of a ruined capture, with the copies that are embedded in it.
    status = CW_WITH_COPIES_LOCKED(graph->context, lock_and_finish(graph, status));
    destroy(graph->capture);
    graph->capture = NULL;
    if (cw_persistence_catch_up(graph->context))
        status = -1;
    if (status || (status = cw_graph_adopt_nodes(graph, graph->nodes.count)))
        cw_graph_close(graph);
    // Barriers did not count while it was recorded.
    cw_graph_note_edit(graph, false);
    cw_graph_unlock(graph, &entry);
    cw_graph_release(graph);
    return keeps ? status : 0;
}
