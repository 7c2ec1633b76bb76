// Python code that runs after GPU work, on the thread of a stream's callback queue.
#pragma once

#include "core/order/pending_transfer.h"
#include "py/device/stream.h"

// For types with _notify(function) and _outcome().
extern PyAsyncMethods cw_py_awaitable;

// If the work fails, the function is called only if `always`.
int cw_py_call_after_stream(cw_py_stream *stream, PyObject *function, bool always);
// Calls the function, which may be NULL, and keeps `kept` alive until then.
int cw_py_call_after_transfer(cw_py_stream *stream, cw_pending *transfer, PyObject *function,
                              PyObject *kept);
