#include "py/device/driver.h"

#include "core/base/runtime.h"
#include "py/device/device.h"

static PyObject *is_available(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyBool_FromLong(CW_WITHOUT_GIL(cw_runtime_init()) == 0);
}

static PyObject *init(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return cw_py_none_unless(cw_py_init_driver());
}

static PyObject *driver_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    // A driver with no device, or one that is too old, still has a version.
    if (CW_WITHOUT_GIL(cw_runtime_open_driver()) && cw_driver_version() <= 0)
        return cw_py_raise();
    return PyLong_FromLong(cw_driver_version());
}

static PyObject *driver_path(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return cw_driver_path() ? PyUnicode_DecodeFSDefault(cw_driver_path()) : Py_NewRef(Py_None);
}

static int count_devices(void) {
    if (CW_WITHOUT_GIL(cw_runtime_init()) == 0)
        return cw_runtime_device_count();
    int code = cw_error_last()->code;
    // A broken or outdated driver may hide devices, so that is not reported as having none.
    return code == CUDA_ERROR_NO_DEVICE || code == CUDA_ERROR_STUB_LIBRARY ? 0 : cw_py_check(-1);
}

static PyObject *device_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    int count = count_devices();
    return count < 0 ? NULL : PyLong_FromLong(count);
}

static PyObject *devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    int count = count_devices();
    PyObject *list = count < 0 ? NULL : PyList_New(count);
    for (int ordinal = 0; list && ordinal < count; ordinal++) {
        PyObject *device = cw_py_device_at(ordinal);
        PyList_SET_ITEM(list, ordinal, device);
        if (!device)
            Py_CLEAR(list);
    }
    return list;
}

PyMethodDef cw_py_driver_functions[] = {
    {"is_available", is_available, METH_NOARGS, NULL},
    {"init", init, METH_NOARGS, NULL},
    {"driver_version", driver_version, METH_NOARGS, NULL},
    {"_driver_path", driver_path, METH_NOARGS, NULL},
    {"device_count", device_count, METH_NOARGS, NULL},
    {"devices", devices, METH_NOARGS, NULL},
    {NULL},
};
