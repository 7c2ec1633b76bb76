#include "py/launch/bound_launch.h"

#include <structmember.h>

#include "core/launch/launch.h"
#include "core/order/operation.h"
#include "py/arguments/binding.h"
#include "py/device/event.h"
#include "py/device/scope.h"
#include "py/launch/checked_launch.h"
#include "py/launch/launch.h"

// Only cudawrap's own Python code holds one, for the length of a call, so it is in no cycle.
typedef struct {
    PyObject_HEAD
    cw_py_launch *launch;
    cw_py_stream *stream;
    PyObject *values;
    PyObject *operands; // a list of (Array, whether it may be written, name)
    // As they were packed. A run adds addresses to the former, and may merge the latter.
    CUdeviceptr *offsets;
    cw_access *accesses;
    cw_arguments arguments;
} bound_launch;

static int refuse_capture(cw_stream *stream) {
    cw_op op = {.stream = stream, .unrecordable = "timing a kernel", .defers = true};
    if (cw_op_begin(&op))
        return -1;
    cw_op_abandon(&op);
    return 0;
}

static int keep_as_packed(bound_launch *self) {
    const cw_launch *launch = &self->arguments.launch;
    self->offsets = PyMem_Calloc(launch->relocation_count, sizeof *self->offsets);
    self->accesses = PyMem_Calloc(launch->access_count, sizeof *self->accesses);
    if (!self->offsets || !self->accesses)
        return cw_py_check(CW_FAIL_NO_MEMORY());
    for (size_t i = 0; i < launch->relocation_count; i++)
        self->offsets[i] = *launch->relocations[i].value;
    memcpy(self->accesses, launch->accesses, launch->access_count * sizeof *self->accesses);
    return 0;
}

static void reset_as_packed(bound_launch *self) {
    const cw_launch *launch = &self->arguments.launch;
    for (size_t i = 0; i < launch->relocation_count; i++)
        *launch->relocations[i].value = self->offsets[i];
    memcpy(launch->accesses, self->accesses, launch->access_count * sizeof *self->accesses);
}

// The last of the values have the names.
static int pack(bound_launch *self, PyObject *values, PyObject *names) {
    cw_signature *signature = &self->launch->kernel->signature;
    size_t count = (size_t)PyTuple_GET_SIZE(values);
    self->values = PyTuple_GET_SIZE(names)
                       ? cw_binding_order(signature, &PyTuple_GET_ITEM(values, 0), count, names)
                       : Py_NewRef(values);
    if (!self->values || !(self->operands = PyList_New(0)) ||
        !(self->stream = cw_py_pick_stream((PyObject *)self->launch->stream, NULL)) ||
        CW_RUN(refuse_capture(self->stream->stream)))
        return -1;
    return cw_arguments_pack_listing(&self->arguments, signature, self->stream,
                                     &PyTuple_GET_ITEM(self->values, 0), count,
                                     self->launch->declared, self->operands);
}

static PyObject *bound_launch_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *launch = NULL, *values = NULL, *names = NULL;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "O!O!O!:_BoundLaunch", (char *[]){"launch", "values", "names", NULL},
            &cw_py_launch_type, &launch, &PyTuple_Type, &values, &PyTuple_Type, &names))
        return NULL;
    bound_launch *self = (bound_launch *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->launch = (cw_py_launch *)Py_NewRef(launch);
    if (pack(self, values, names) ||
        cw_py_launch_prepare(self->launch, self->stream->stream->context,
                             &self->arguments.launch) ||
        keep_as_packed(self))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void dealloc(bound_launch *self) {
    cw_arguments_clear(&self->arguments);
    PyMem_Free(self->offsets);
    PyMem_Free(self->accesses);
    Py_XDECREF(self->operands);
    Py_XDECREF(self->values);
    Py_XDECREF(self->stream);
    Py_DECREF(self->launch);
    PyObject_Free(self);
}

static PyObject *run_with(bound_launch *self, const cw_stopwatch *stopwatch) {
    cw_launch *launch = &self->arguments.launch;
    launch->stopwatch = stopwatch;
    reset_as_packed(self);
    if (!launch->geometry.grid[0])
        return PyErr_Format(PyExc_ValueError, "%R runs no kernel, so there is nothing to time",
                            self->launch);
    cw_py_kernel *kernel = self->launch->kernel;
    return cw_py_none_unless(
        kernel->signature.is_checked
            ? cw_py_checked_launch(kernel, &self->arguments, self->stream, false)
            : CW_RUN(cw_launch_run(launch, self->stream->stream)));
}

static PyObject *run(bound_launch *self, PyObject *Py_UNUSED(ignored)) {
    return run_with(self, NULL);
}

static PyObject *run_timed(bound_launch *self, PyObject *args) {
    cw_py_kernel *delay = NULL;
    cw_py_event *before_start = NULL, *start = NULL, *end = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O!O!:run_timed", &cw_py_kernel_type, &delay, &cw_py_event_type,
                          &before_start, &cw_py_event_type, &start, &cw_py_event_type, &end))
        return NULL;
    const cw_function *function = cw_py_kernel_function(delay, self->stream->stream->context);
    if (!function)
        return NULL;
    before_start->recorded = start->recorded = end->recorded = true;
    return run_with(self, &(cw_stopwatch){function->handle, before_start->event->handle,
                                          start->event->handle, end->event->handle});
}

static PyMethodDef methods[] = {
    {"run", CW_METHOD(run), METH_NOARGS, NULL},
    {"run_timed", CW_METHOD(run_timed), METH_VARARGS, NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"stream", T_OBJECT, offsetof(bound_launch, stream), READONLY, NULL},
    {"operands", T_OBJECT, offsetof(bound_launch, operands), READONLY, NULL},
    {NULL},
};

PyTypeObject cw_py_bound_launch_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core._BoundLaunch",
    .tp_basicsize = sizeof(bound_launch),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = bound_launch_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
    .tp_members = members,
};

static PyObject *benchmark(PyObject *launch, PyObject *args, PyObject *kwargs) {
    return cw_py_call("cudawrap._measure.benchmark", "benchmark", "(OOO)", launch, args,
                      kwargs ? kwargs : Py_None);
}

static PyMethodDef launch_methods[] = {
    {"benchmark", CW_METHOD(benchmark), CW_KEYWORDS, NULL},
    {NULL},
};

void cw_py_launch_add_benchmark(void) {
    cw_py_launch_type.tp_methods = launch_methods;
}
