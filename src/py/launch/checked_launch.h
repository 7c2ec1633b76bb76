// Launching a checked kernel, at once or in a graph.
#pragma once

#include "py/launch/monitor.h"

// Queues the packed launch, waits for it, and raises what it found. If it `finishes`, it first does
// what follows a launch.
CW_COLD int cw_py_checked_launch(cw_py_kernel *kernel, cw_arguments *arguments,
                                 cw_py_stream *stream, bool finishes);

// For a graph's node. Makes the next wait for a replay raise what the kernel finds in it.
cw_py_monitor *cw_py_checked_node(cw_py_kernel *kernel, const cw_arguments *arguments,
                                  cw_context *context);
void cw_py_checked_replay_began(cw_py_monitor *monitor, cw_stream *stream);
void cw_py_checked_replay_ended(cw_py_monitor *monitor);
