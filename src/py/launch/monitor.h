// What goes with one launch of a checked kernel, or with its node in a graph: the state that the
// kernel reports in, and what it takes to explain the report. All of this needs the GIL.
#pragma once

#include "py/arguments/arguments.h"
#include "py/device/watch.h"
#include "py/launch/kernel.h"

typedef struct {
    cw_py_watch watch;            // its owner, a capsule, owns the monitor
    size_t replays;               // that have not ended
    const cw_stream *replayed_on; // the latest, which may be gone

    // The launch with the state as one more operand, and the added parameter. It is good until
    // cw_py_monitor_unhold, and for as long as the arguments are.
    cw_launch launch;
    cw_vector held; // the resources of its operands, while they may not move

    cw_py_kernel *kernel;
    const cw_loaded_function *loaded;
    PyObject *descriptions; // of the operands, or NULL
    cw_check_signals *signals;
    uint64_t stop_deadline;
    cw_allocation *state;
    cw_check_state *clean_state;
    CUdeviceptr *parameter;
} cw_py_monitor;

// Gives a reference to the monitor's owner. The state is uploaded on the stream.
cw_py_monitor *cw_py_monitor_new(cw_py_kernel *kernel, const cw_arguments *arguments,
                                 cw_stream *stream);
// NULL unless the object is such an owner.
cw_py_monitor *cw_py_monitor_of(PyObject *object);
// Call once the launch has been queued, or its node made.
void cw_py_monitor_unhold(cw_py_monitor *self);

// Waits for the kernel, raises what it reported, and makes the state clean again.
int cw_py_monitor_raise(cw_py_monitor *self, cw_stream *stream);
// The second waits only a short while. What the kernel has reported becomes a note on the exception
// that is set.
void cw_py_monitor_ask_to_stop(cw_py_monitor *self);
void cw_py_monitor_await_stop(cw_py_monitor *self, cw_stream *stream);
