#include "py/device/context.h"

#include "core/memory/pool_trim.h"
#include "core/order/context.h"
#include "core/order/room.h"
#include "core/order/stream.h"
#include "core/order/stream_list.h"
#include "py/device/device.h"
#include "py/device/stream.h"
#include "py/device/watch.h"

int cw_py_ordinal_of(PyObject *device) {
    if (Py_IS_TYPE(device, &cw_py_device_type))
        return ((cw_py_device *)device)->ordinal;
    if (Py_IS_TYPE(device, &cw_py_context_type))
        return ((cw_py_context *)device)->context->ordinal;
    if (!PyIndex_Check(device) || PyBool_Check(device)) {
        PyErr_Format(PyExc_TypeError, "a device is a Device, an ordinal or a Context, not %R",
                     device);
        return -1;
    }
    Py_ssize_t ordinal = PyNumber_AsSsize_t(device, NULL);
    return ordinal == -1 && PyErr_Occurred() ? -1 : cw_py_check_ordinal(ordinal);
}

PyObject *cw_py_context_wrap(cw_context *context) {
    cw_py_context *self = cw_py_ref_if_alive(context->wrapper);
    if (!self && (self = PyObject_New(cw_py_context, &cw_py_context_type))) {
        cw_py_allow_unowned_refs((PyObject *)self);
        self->context = cw_context_retain(context);
        self->default_stream = NULL;
        context->wrapper = self;
    }
    return (PyObject *)self;
}

static PyObject *context_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    PyObject *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O:Context", (char *[]){"device", NULL},
                                     &device))
        return NULL;
    int ordinal = cw_py_ordinal_of(device);
    cw_context *context = ordinal < 0 ? NULL : CW_WITHOUT_GIL(cw_context_create_with_room(ordinal));
    if (!context)
        return cw_py_raise();
    cw_py_context *self = (cw_py_context *)cw_py_context_wrap(context);
    cw_context_release(context);
    if (self && !(self->default_stream = (PyObject *)cw_py_stream_wrap(context->legacy)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void dealloc(cw_py_context *self) {
    if (self->context->wrapper == self)
        self->context->wrapper = NULL;
    Py_XDECREF(self->default_stream);
    cw_context_release(self->context);
    PyObject_Free(self);
}

PyObject *cw_py_synchronize(cw_context *context) {
    if (CW_RUN(cw_memory_synchronize(context)))
        return NULL;
    cw_stream **streams = CW_WITHOUT_GIL(cw_stream_list(context));
    if (!streams)
        return cw_py_raise();
    int status = 0;
    for (cw_stream **each = streams; *each; each++) {
        if (status == 0 && (*each)->wrapper)
            status = cw_py_stream_raise_failures((*each)->wrapper);
        CW_DO(cw_stream_release(*each));
    }
    free((void *)streams);
    return cw_py_none_unless(status || cw_py_after_wait(context));
}

static PyObject *repr(cw_py_context *self) {
    return PyUnicode_FromFormat("<%scontext %p of device %d>",
                                self->context->primary ? "primary " : "", self->context->handle,
                                self->context->ordinal);
}

PyTypeObject cw_py_context_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Context",
    .tp_basicsize = sizeof(cw_py_context),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = context_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
};
