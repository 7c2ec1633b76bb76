#include "py/device/device.h"

#include "core/base/runtime.h"
#include "core/order/context.h"

int cw_py_init_driver(void) {
    return CW_RUN(cw_runtime_init());
}

int cw_py_check_ordinal(Py_ssize_t ordinal) {
    if (cw_py_init_driver())
        return -1;
    int count = cw_runtime_device_count();
    if (ordinal >= 0 && ordinal < count)
        return (int)ordinal;
    PyErr_Format(PyExc_ValueError, "there is no device %zd: the ordinals run from 0 to %d", ordinal,
                 count - 1);
    return -1;
}

PyObject *cw_py_device_at(int ordinal) {
    static cw_py_device **devices;
    if (!devices)
        devices = (cw_py_device **)PyMem_Calloc((size_t)cw_runtime_device_count(), sizeof(void *));
    if (!devices)
        return PyErr_NoMemory();
    if (!devices[ordinal] && (devices[ordinal] = PyObject_New(cw_py_device, &cw_py_device_type)))
        devices[ordinal]->ordinal = ordinal;
    return Py_XNewRef((PyObject *)devices[ordinal]);
}

cw_context *cw_py_primary_context(int ordinal) {
    cw_context *context = cw_context_primary_if_started(ordinal);
    if (!context)
        context = CW_WITHOUT_GIL(cw_context_primary(ordinal));
    return context ? context : cw_py_raise();
}

static PyObject *repr(cw_py_device *self) {
    return PyUnicode_FromFormat("Device(%d)", self->ordinal);
}

PyTypeObject cw_py_device_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Device",
    .tp_basicsize = sizeof(cw_py_device),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_repr = (reprfunc)repr,
};
