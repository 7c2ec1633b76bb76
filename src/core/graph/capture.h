// Recording streams into a graph. The driver captures them, so other libraries' work is recorded
// too, but cudawrap adds its own nodes directly, and so knows them as well as any it has built.
#pragma once

#include "core/graph/graph.h"

// Gives a graph that records the stream, which must be an idle one of cudawrap's own.
cw_graph *cw_capture_begin(cw_stream *origin);
// Takes the lock itself. Ends the capture whatever has happened, and closes the graph if it fails
// or `keeps` is false.
int cw_capture_end(cw_graph *graph, bool keeps);

// These need the graph locked.
// Records the stream too from here on. It is no default stream.
int cw_capture_join(cw_graph *graph, cw_stream *stream);
cw_node *cw_capture_add(cw_graph *graph, cw_stream *stream, const cw_node_draft *draft);
