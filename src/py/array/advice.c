#include "py/array/advice.h"

#include "core/base/runtime.h"
#include "core/memory/advice.h"
#include "py/device/context.h"
#include "py/device/device.h"
#include "py/device/scope.h"

#define UNIFIED "cudawrap._unified"

static int check_managed(const cw_py_array *self, const char *method) {
    cw_memory memory = self->view.allocation->memory;
    if (memory == CW_MEMORY_MANAGED)
        return 0;
    PyErr_Format(PyExc_ValueError,
                 "%s() is for managed memory, and this array is in %s memory. Allocate it with "
                 "memory=\"managed\".",
                 method, cw_py_memory_name(memory));
    return -1;
}

static int parse_location(const cw_py_array *self, PyObject *given, int *location) {
    *location = cw_py_array_context(self)->ordinal;
    if (!cw_py_is_given(given))
        return 0;
    PyObject *device = Py_IS_TYPE(given, &cw_py_device_type)
                           ? Py_NewRef(given)
                           : cw_py_call(UNIFIED, "device_of", "(O)", given);
    if (device)
        *location = device == Py_None ? CU_DEVICE_CPU : cw_py_ordinal_of(device);
    Py_XDECREF(device);
    return PyErr_Occurred() ? -1 : 0;
}

static int parse_advice(PyObject *given, CUmem_advise *advice) {
    bool is_integer = PyLong_Check(given) && !PyBool_Check(given);
    Py_ssize_t value = is_integer ? PyNumber_AsSsize_t(given, NULL) : 0;
    *advice = (CUmem_advise)value;
    if (value >= CU_MEM_ADVISE_SET_READ_MOSTLY && value <= CU_MEM_ADVISE_UNSET_ACCESSED_BY)
        return 0;
    PyErr_Format(is_integer ? PyExc_ValueError : PyExc_TypeError,
                 "advice must be a member of cudawrap.Advice, not %R", given);
    return -1;
}

PyObject *cw_py_array_advise(cw_py_array *self, PyObject *args, PyObject *kwargs) {
    PyObject *given_advice = NULL, *given_location = NULL;
    CUmem_advise advice = 0;
    int location = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O:advise",
                                     (char *[]){"advice", "location", NULL}, &given_advice,
                                     &given_location) ||
        check_managed(self, "advise") || parse_advice(given_advice, &advice) ||
        parse_location(self, given_location, &location))
        return NULL;
    return cw_py_none_unless(
        CW_RUN(cw_managed_advise(cw_py_array_access(self, false), advice, location)));
}

PyObject *cw_py_array_prefetch(cw_py_array *self, PyObject *args, PyObject *kwargs) {
    PyObject *given_location = NULL, *given_stream = NULL;
    int location = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O$O:prefetch",
                                     (char *[]){"location", "stream", NULL}, &given_location,
                                     &given_stream) ||
        check_managed(self, "prefetch") || parse_location(self, given_location, &location))
        return NULL;
    cw_py_stream *stream = cw_py_pick_stream_in(given_stream, cw_py_array_context(self), NULL);
    // As a write, so that it neither takes pages from under a reader nor is overtaken by one.
    int status =
        stream
            ? CW_RUN(cw_managed_prefetch(cw_py_array_access(self, true), location, stream->stream))
            : -1;
    Py_XDECREF(stream);
    return cw_py_none_unless(status);
}

PyObject *cw_py_array_range_attributes(cw_py_array *self, PyObject *Py_UNUSED(ignored)) {
    if (check_managed(self, "range_attributes"))
        return NULL;
    size_t count = (size_t)cw_runtime_device_count() + 1;
    int *accessors = PyMem_Calloc(count, sizeof *accessors);
    if (!accessors)
        return PyErr_NoMemory();
    cw_range_attributes found;
    PyObject *record = NULL;
    if (CW_RUN(cw_managed_read_attributes(cw_py_array_access(self, false), &found, accessors,
                                          count)) == 0)
        record = cw_py_call(UNIFIED, "range_attributes", "(iiy#i)", found.read_mostly,
                            found.preferred_location, accessors,
                            (Py_ssize_t)(count * sizeof *accessors), found.last_prefetch_location);
    PyMem_Free(accessors);
    return record;
}
