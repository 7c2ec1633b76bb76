#include "py/device/device.h"

#include <structmember.h>

#include "py/device/scope.h"

int cw_py_init_driver(void) {
    return CW_RUN(cw_runtime_init());
}

static int check_ordinal(Py_ssize_t ordinal) {
    if (cw_py_init_driver())
        return -1;
    int count = cw_runtime_device_count();
    if (ordinal >= 0 && ordinal < count)
        return (int)ordinal;
    PyErr_Format(PyExc_ValueError, "there is no device %zd: the ordinals run from 0 to %d", ordinal,
                 count - 1);
    return -1;
}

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
    return ordinal == -1 && PyErr_Occurred() ? -1 : check_ordinal(ordinal);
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

static PyObject *device_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    PyObject *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O:Device", (char *[]){"ordinal", NULL},
                                     &device))
        return NULL;
    int ordinal = cw_py_ordinal_of(device);
    return ordinal < 0 ? NULL : cw_py_device_at(ordinal);
}

// A device's handle is its ordinal, and reading its properties never blocks.
#define QUERY(name, ...)                                                                           \
    cw_py_check(cw_runtime_check() ? -1 : cw_driver_check(cw_cu.name(__VA_ARGS__), #name))

static PyObject *get_name(cw_py_device *self, void *Py_UNUSED(closure)) {
    char name[256];
    return QUERY(cuDeviceGetName, name, sizeof name, self->ordinal) ? NULL
                                                                    : PyUnicode_FromString(name);
}

static PyObject *get_compute_capability(cw_py_device *self, void *Py_UNUSED(closure)) {
    int major = 0, minor = 0;
    if (QUERY(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
              self->ordinal) ||
        QUERY(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
              self->ordinal))
        return NULL;
    return Py_BuildValue("(ii)", major, minor);
}

static PyObject *get_total_memory(cw_py_device *self, void *Py_UNUSED(closure)) {
    size_t total = 0;
    return QUERY(cuDeviceTotalMem, &total, self->ordinal) ? NULL : PyLong_FromSize_t(total);
}

static PyObject *get_uuid(cw_py_device *self, void *Py_UNUSED(closure)) {
    CUuuid uuid;
    if (QUERY(cuDeviceGetUuid, &uuid, self->ordinal))
        return NULL;
    return cw_py_call("uuid", "UUID", "(Oy#)", Py_None, uuid.bytes, (Py_ssize_t)sizeof uuid.bytes);
}

static PyObject *get_properties(PyObject *self, void *Py_UNUSED(closure)) {
    return cw_py_call("cudawrap._properties", "read_properties", "(O)", self);
}

static PyObject *attribute(cw_py_device *self, PyObject *which) {
    int number = 0, value = 0;
    if (!PyArg_Parse(which, "i:attribute", &number) || cw_py_check(cw_runtime_check()))
        return NULL;
    if (CW_CALL(cuDeviceGetAttribute, &value, (CUdevice_attribute)number, self->ordinal) == 0)
        return PyLong_FromLong(value);
    if (cw_error_last()->code != CUDA_ERROR_INVALID_VALUE)
        return cw_py_raise();
    return PyErr_Format(PyExc_ValueError, "this driver (CUDA %d.%d) does not know the attribute %R",
                        cw_driver_version() / 1000, cw_driver_version() % 1000 / 10, which);
}

static PyObject *memory_info(cw_py_device *self, PyObject *Py_UNUSED(ignored)) {
    cw_context *context = cw_py_primary_context(self->ordinal);
    cw_pool_stats stats;
    if (!context || CW_RUN(cw_pool_read_stats(context, &stats)))
        return NULL;
    return cw_py_call("cudawrap._records", "MemoryInfo", "(nn)", (Py_ssize_t)stats.free,
                      (Py_ssize_t)context->pool.device_size);
}

static PyObject *can_access(cw_py_device *self, PyObject *peer) {
    int ordinal = cw_py_ordinal_of(peer), reachable = ordinal == self->ordinal;
    if (ordinal < 0 ||
        (!reachable && QUERY(cuDeviceCanAccessPeer, &reachable, self->ordinal, ordinal)))
        return NULL;
    return PyBool_FromLong(reachable);
}

static PyObject *device_synchronize(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    cw_py_stream *stream = cw_py_pick_stream(NULL, self);
    PyObject *result = stream ? cw_py_synchronize(stream->stream->context) : NULL;
    Py_XDECREF(stream);
    return result;
}

static PyObject *repr_html(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return cw_py_call("cudawrap._html", "device_html", "(O)", self);
}

static PyObject *repr(cw_py_device *self) {
    return PyUnicode_FromFormat("Device(%d)", self->ordinal);
}

static PyMethodDef methods[] = {
    {"attribute", CW_METHOD(attribute), METH_O,
     "attribute($self, attribute, /)\n--\n\nThe value of a DeviceAttribute."},
    {"memory_info", CW_METHOD(memory_info), METH_NOARGS,
     "memory_info($self, /)\n--\n\nThe device's free and total bytes, as the driver sees them."},
    {"can_access", CW_METHOD(can_access), METH_O,
     "can_access($self, peer, /)\n--\n\nWhether this device can reach the peer's memory directly."},
    {"synchronize", device_synchronize, METH_NOARGS,
     "synchronize($self, /)\n--\n\nWait for all work on the device, other libraries' too."},
    {"_repr_html_", repr_html, METH_NOARGS, NULL},
    CW_SCOPE_METHODS,
    {NULL},
};

static PyGetSetDef properties[] = {
    {"name", (getter)get_name, NULL, "The product name.", NULL},
    {"compute_capability", (getter)get_compute_capability, NULL, "(major, minor)", NULL},
    {"total_memory", (getter)get_total_memory, NULL, "The size of its memory in bytes.", NULL},
    {"uuid", (getter)get_uuid, NULL, "The uuid.UUID that nvidia-smi shows.", NULL},
    {"properties", get_properties, NULL, "A frozen record of the common attributes.", NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"ordinal", T_INT, offsetof(cw_py_device, ordinal), READONLY, "Its number, from 0."},
    {NULL},
};

PyTypeObject cw_py_device_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Device",
    .tp_doc = "Device(ordinal)\n--\n\nOne GPU. `with device:` makes it current.",
    .tp_basicsize = sizeof(cw_py_device),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = device_new,
    .tp_repr = (reprfunc)repr,
    .tp_methods = methods,
    .tp_getset = properties,
    .tp_members = members,
};

static PyObject *is_available(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyBool_FromLong(CW_WITHOUT_GIL(cw_runtime_init()) == 0);
}

static PyObject *init(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return cw_py_none_unless(cw_py_init_driver());
}

static PyObject *driver_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    // A driver with no device, or one that is too old, still has a version.
    if (CW_WITHOUT_GIL(cw_runtime_init()) && cw_driver_version() <= 0)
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

PyMethodDef cw_py_device_functions[] = {
    {"is_available", is_available, METH_NOARGS,
     "is_available()\n--\n\nWhether a GPU can be used. Never raises; init() says why not."},
    {"init", init, METH_NOARGS,
     "init()\n--\n\nStart the driver now, not on first use; raise if that fails."},
    {"driver_version", driver_version, METH_NOARGS,
     "driver_version()\n--\n\nThe newest CUDA that the driver supports, as 1000*major + 10*minor."},
    {"_driver_path", driver_path, METH_NOARGS, NULL},
    {"device_count", device_count, METH_NOARGS,
     "device_count()\n--\n\nThe number of GPUs; 0 if there is no driver."},
    {"devices", devices, METH_NOARGS, "devices()\n--\n\nA list of all the GPUs."},
    {NULL},
};
