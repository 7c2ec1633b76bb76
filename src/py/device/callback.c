#include "py/device/callback.h"

#include "core/base/runtime.h"
#include "core/order/operation.h"
#include "core/order/stream.h"
#include "core/order/stream_point.h"

typedef struct {
    cw_task task;
    cw_py_stream *stream;
    PyObject *function, *kept;
    // It wakes an asyncio task, so it runs even if the work fails. It is not one of the stream's
    // callbacks, which would hold it up, and would still count as unfinished once the task woke.
    bool wakes;
    cw_queue own_queue;
    // What it follows.
    cw_stream_point *point;
    size_t transfers_before, callbacks_before;
    cw_pending *transfer;
} callback;

static int wait_for_work(const callback *self) {
    cw_stream *stream = self->stream->stream;
    int status = cw_point_wait_in(stream->context, self->point);
    if (cw_queue_wait_first(&stream->transfers, self->transfers_before) ||
        cw_queue_wait_first(&stream->callbacks, self->callbacks_before) ||
        (self->transfer && cw_pending_wait(self->transfer)))
        return -1;
    // Whatever ended the work has ended the stream's transfers too, and is reported only once.
    if (status && self->wakes)
        (void)cw_stream_report_failure(stream);
    return status;
}

static void keep_failure(const callback *self) {
    CW_HOLD_MODULE_LOCK();
    cw_py_stream_keep_failure(self->stream);
}

// The function runs outside the module's lock, since it may take long.
static void run(cw_task *task) {
    callback *self = CW_CONTAINER(task, callback, task);
    bool failed = wait_for_work(self);
    // At exit a fault would only be noise, and otherwise the next call meets it anyway.
    bool reports = failed && (self->wakes || !cw_driver_is_fatal(cw_error_last()->code));

    PyGILState_STATE gil = PyGILState_Ensure();
    if (reports) {
        cw_py_raise();
        keep_failure(self);
    }
    if (self->function && (!failed || self->wakes)) {
        PyObject *result = PyObject_CallNoArgs(self->function);
        if (!result)
            keep_failure(self);
        Py_XDECREF(result);
    }
    Py_CLEAR(self->function);
    Py_CLEAR(self->kept);
    PyGILState_Release(gil);
}

static void destroy(callback *self) {
    CW_HOLD_MODULE_LOCK();
    CW_DO(cw_point_release(self->point));
    cw_pending_release(self->transfer);
    Py_XDECREF(self->function);
    Py_XDECREF(self->kept);
    Py_DECREF(self->stream);
    free(self);
}

static void dispose(cw_task *task) {
    PyGILState_STATE gil = PyGILState_Ensure();
    destroy(CW_CONTAINER(task, callback, task));
    PyGILState_Release(gil);
}

static callback *create(cw_py_stream *stream, PyObject *function) {
    callback *self = cw_py_check(cw_runtime_check()) ? NULL : malloc(sizeof *self);
    if (!self)
        return PyErr_Occurred() ? NULL : (callback *)PyErr_NoMemory();
    *self = (callback){.task = {.run = run, .dispose = dispose},
                       .stream = (cw_py_stream *)Py_NewRef(stream),
                       .function = Py_XNewRef(function)};
    return self;
}

// The GIL is held, so the queues can't close in between. Once they have, Python is shutting down,
// and the callback is leaked with all that it keeps alive; but a task that waits must be woken.
static int push(callback *self) {
    if (cw_queues_are_closed()) {
        if (self->wakes) {
            CW_DO(run(&self->task));
            destroy(self);
        }
        return 0;
    }
    cw_queue *queue = self->wakes ? &self->own_queue : &self->stream->stream->callbacks;
    if (cw_queue_push(queue, &self->task) == 0)
        return 0;
    cw_py_raise();
    destroy(self);
    return -1;
}

static int record_end(cw_stream *stream, callback *self) {
    cw_op op = {
        .stream = stream, .unrecordable = "a callback", .defers = true, .wants_point = true};
    if (cw_op_begin(&op))
        return -1;
    self->transfers_before = stream->transfers.pushed;
    int status = cw_op_end(&op, 0);
    self->point = op.point;
    return status;
}

int cw_py_call_after_stream(cw_py_stream *stream, PyObject *function, bool always) {
    callback *self = create(stream, function);
    if (!self)
        return -1;
    self->wakes = always;
    if (self->wakes && !cw_queue_is_caller())
        self->callbacks_before = stream->stream->callbacks.pushed;
    if (CW_RUN(record_end(stream->stream, self)) == 0)
        return push(self); // NOLINT(clang-analyzer-unix.Malloc): leaked at exit
    destroy(self);
    return -1;
}

int cw_py_call_after_transfer(cw_py_stream *stream, cw_pending *transfer, PyObject *function,
                              PyObject *kept) {
    callback *self = create(stream, function);
    if (!self)
        return -1;
    cw_outcome_retain(&transfer->outcome);
    self->transfer = transfer;
    self->wakes = function != NULL;
    self->kept = Py_XNewRef(kept);
    return push(self); // NOLINT(clang-analyzer-unix.Malloc): leaked at exit
}

static PyObject *await(PyObject *self) {
    return cw_py_call("cudawrap._awaiting", "wait_for", "(O)", self);
}

PyAsyncMethods cw_py_awaitable = {.am_await = await};
