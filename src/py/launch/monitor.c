#include "py/launch/monitor.h"

#include "core/base/wait.h"
#include "core/memory/memory.h"
#include "core/order/access_wait.h"
#include "core/order/hold.h"
#include "core/transfer/transfer.h"
#include "py/launch/signal_pool.h"

// A kernel that takes longer to stop is stuck at a barrier, or has not begun.
#define STOP_PATIENCE_NS 1500000000

static const char capsule_name[] = "cudawrap.monitor";

cw_py_monitor *cw_py_monitor_of(PyObject *object) {
    return PyCapsule_IsValid(object, capsule_name) ? PyCapsule_GetPointer(object, capsule_name)
                                                   : NULL;
}

static int hold_operands(cw_py_monitor *self) {
    if (cw_vector_reserve(&self->held, self->launch.access_count, sizeof(cw_resource *)))
        return -1;
    for (size_t i = 0; i < self->launch.access_count; i++) {
        cw_resource *resource = self->launch.accesses[i].resource;
        if (cw_resource_hold(resource))
            return -1;
        CW_ITEMS(&self->held, cw_resource *)[self->held.count++] = resource;
    }
    return 0;
}

static void unhold_operands(cw_py_monitor *self) {
    while (self->held.count)
        cw_resource_unhold(CW_ITEMS(&self->held, cw_resource *)[--self->held.count]);
}

void cw_py_monitor_unhold(cw_py_monitor *self) {
    CW_DO(unhold_operands(self));
}

static void destroy(PyObject *capsule) {
    CW_HOLD_MODULE_LOCK();
    cw_py_monitor *self = cw_py_monitor_of(capsule);
    cw_py_monitor_unhold(self);
    // A kernel that would not stop is still using them.
    if (self->signals && !self->signals->interrupted)
        cw_py_signals_give_back(self->signals);
    CW_DO(cw_allocation_release(self->state));
    Py_XDECREF(self->descriptions);
    Py_DECREF(self->kernel);
    free((void *)self->launch.parameters);
    free(self->launch.accesses);
    free(self->held.items);
    free(self->clean_state);
    free(self->parameter);
    free(self);
}

static int move_state(const cw_py_monitor *self, void *host, bool upload, cw_stream *stream) {
    int64_t size = (int64_t)self->state->size, step = 1;
    cw_view state = {self->state, 0, {1, &size, &step, 1}};
    return cw_transfer_run(
        &(cw_move){.device = state, .host = host, .host_strides = &step, .upload = upload}, stream);
}

static int extend_launch(cw_py_monitor *self, const cw_launch *given, size_t parameter_count) {
    cw_launch *launch = &self->launch;
    *launch = *given;
    launch->parameters = (void **)calloc(parameter_count + 1, sizeof(void *));
    launch->accesses = calloc(given->access_count + 2, sizeof(cw_access));
    self->parameter = calloc(1, cw_check_parameter_size(&self->loaded->check_plan));
    if (!launch->parameters || !launch->accesses || !self->parameter)
        return CW_FAIL_NO_MEMORY();
    memcpy((void *)launch->parameters, (void *)given->parameters, parameter_count * sizeof(void *));
    memcpy(launch->accesses, given->accesses, given->access_count * sizeof(cw_access));
    launch->parameters[parameter_count] = self->parameter;
    launch->accesses[launch->access_count++] = cw_allocation_whole(self->state, true);
    return 0;
}

static int prepare(cw_py_monitor *self, const cw_arguments *arguments, cw_stream *stream) {
    const cw_vector *noted = &arguments->call.checked;
    cw_check_operands operands = {noted->items, noted->count};
    self->state = cw_memory_allocate(CW_MEMORY_DEVICE, stream, cw_check_state_size(noted->count));
    if (!self->state ||
        extend_launch(self, &arguments->launch, self->kernel->signature.parameter_count) ||
        hold_operands(self) || !(self->clean_state = cw_check_state_new(operands, self->signals)))
        return -1;
    self->parameter[0] = self->state->resource.address;
    cw_check_parameter_fill(self->parameter, &self->loaded->check_plan, self->launch.parameters,
                            operands, self->clean_state);
    return move_state(self, self->clean_state, true, stream);
}

cw_py_monitor *cw_py_monitor_new(cw_py_kernel *kernel, const cw_arguments *arguments,
                                 cw_stream *stream) {
    cw_py_monitor *self = calloc(1, sizeof *self);
    if (!self)
        return (cw_py_monitor *)PyErr_NoMemory();
    PyObject *owner = PyCapsule_New(self, capsule_name, destroy);
    if (!owner) {
        free(self);
        return NULL;
    }
    self->watch.owner = owner;
    cw_link_init(&self->watch.link);
    self->kernel = (cw_py_kernel *)Py_NewRef(kernel);
    self->loaded = CW_CONTAINER(arguments->launch.function, cw_loaded_function, function);
    self->descriptions = Py_XNewRef(arguments->call.descriptions);
    self->signals = cw_py_signals_take(stream->context);
    if (self->signals && CW_RUN(prepare(self, arguments, stream)) == 0)
        return self;
    Py_DECREF(owner);
    return NULL;
}

// The download waits for every launch that uses the state.
static int take_state(cw_py_monitor *self, void *host, cw_stream *stream) {
    if (move_state(self, host, false, stream))
        return -1;
    self->signals->failed = self->signals->interrupted = 0;
    return move_state(self, self->clean_state, true, stream);
}

// Gives the exception, or None if the kernel ran to its end and found nothing.
static PyObject *take_report(cw_py_monitor *self, cw_stream *stream) {
    PyObject *state = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)self->state->size);
    if (!state || CW_RUN(take_state(self, PyBytes_AS_STRING(state), stream))) {
        Py_XDECREF(state);
        return NULL;
    }
    Py_ssize_t size = (Py_ssize_t)cw_check_parameter_size(&self->loaded->check_plan);
    return cw_py_call("cudawrap._reports", "error_for", "(OONy#OI)", self->kernel,
                      PyTuple_GET_ITEM(self->loaded->checks, 0), state, self->parameter, size,
                      self->descriptions ? self->descriptions : Py_None,
                      self->launch.geometry.shared);
}

int cw_py_monitor_raise(cw_py_monitor *self, cw_stream *stream) {
    PyObject *error = take_report(self, stream);
    if (error == Py_None) {
        Py_DECREF(error);
        return 0;
    }
    if (error)
        cw_py_raise_exception(error);
    return -1;
}

typedef struct {
    cw_resource *state;
    uint64_t deadline;
    bool is_idle;
} stopping;

static int poll_stopped(void *subject) {
    stopping *wait = subject;
    cw_context *context = wait->state->context;
    cw_entry entry;
    if (cw_context_enter(context, &entry))
        return -1;
    cw_lock_take(&context->lock);
    wait->is_idle = cw_resource_is_idle(wait->state);
    cw_lock_release(&context->lock);
    cw_context_leave(&entry);
    return wait->is_idle || cw_clock_ns() > wait->deadline;
}

void cw_py_monitor_ask_to_stop(cw_py_monitor *self) {
    self->signals->interrupted = 1;
    self->stop_deadline = cw_clock_ns() + STOP_PATIENCE_NS;
}

static PyObject *await_and_describe(cw_py_monitor *self, cw_stream *stream) {
    stopping wait = {&self->state->resource, self->stop_deadline, false};
    if (CW_RUN(cw_wait_until(poll_stopped, &wait)))
        return NULL;
    if (!wait.is_idle)
        return PyUnicode_FromFormat("%U has been told to stop, but has not ended yet",
                                    self->kernel->name);
    PyObject *error = take_report(self, stream);
    if (error && error != Py_None)
        Py_SETREF(error, PyObject_Str(error));
    return error;
}

void cw_py_monitor_await_stop(cw_py_monitor *self, cw_stream *stream) {
    PyObject *raised = cw_py_take_exception(), *note = await_and_describe(self, stream);
    if (note && note != Py_None)
        Py_XDECREF(PyObject_CallMethod(raised, "add_note", "O", note));
    Py_XDECREF(note);
    PyErr_Clear();
    cw_py_raise_exception(raised);
}
