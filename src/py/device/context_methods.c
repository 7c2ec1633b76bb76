#include "py/device/context_methods.h"

#include "core/order/context.h"
#include "py/device/context.h"
#include "py/device/device.h"
#include "py/device/scope.h"

static PyObject *synchronize(cw_py_context *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_synchronize(self->context);
}

static PyObject *get_device(cw_py_context *self, void *Py_UNUSED(closure)) {
    return cw_py_device_at(self->context->ordinal);
}

static PyMethodDef methods[] = {
    {"synchronize", CW_METHOD(synchronize), METH_NOARGS, NULL},
    CW_SCOPE_METHODS,
    {NULL},
};

static PyGetSetDef properties[] = {
    {"device", (getter)get_device, NULL, NULL, NULL},
    {NULL},
};

void cw_py_context_complete_type(void) {
    cw_py_context_type.tp_methods = methods;
    cw_py_context_type.tp_getset = properties;
}
