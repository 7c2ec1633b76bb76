#include "py/arguments/host_argument.h"

#include "py/array/create.h"
#include "py/array/move.h"
#include "py/base/dtype.h"
#include "py/base/host.h"
#include "py/base/overlap.h"

// One argument. It lies in a bytearray in the list `host_arrays`, and owns nothing: the caller
// holds the host array, and the list `kept` its copy.
typedef struct {
    const cw_parameter *parameter;
    PyArrayObject *host;
    CUdeviceptr *slot;
    cw_span span;
    bool is_plain; // dense and native, so the kernel could have used its bytes as they are
    cw_py_array *device_copy;
} host_argument;

static host_argument *argument_at(const cw_arguments *arguments, Py_ssize_t index) {
    return (host_argument *)PyByteArray_AS_STRING(PyList_GET_ITEM(arguments->host_arrays, index));
}

int cw_host_arguments_add(cw_arguments *arguments, const cw_parameter *parameter,
                          PyArrayObject *host, CUdeviceptr *slot) {
    bool writes = PyArray_ISWRITEABLE(host) && !parameter->readonly;
    cw_layout layout = cw_py_host_layout(host);
    if (writes && cw_layout_may_repeat(&layout))
        return cw_parameter_refuse(parameter, PyExc_ValueError, "an array that it may write",
                                   (PyObject *)host,
                                   "Its elements overlap, so writes would be lost: pass its "
                                   ".copy(), or make it read-only.");
    PyArray_Descr *native = cw_py_dtype_for_device(PyArray_DESCR(host));
    if (!native)
        return -1;
    host_argument argument = {
        parameter,
        host,
        slot,
        cw_py_host_span(host, writes),
        PyArray_IS_C_CONTIGUOUS(host) && PyArray_ISALIGNED(host) &&
            PyArray_EquivTypes(native, PyArray_DESCR(host)),
        NULL,
    };
    int status = cw_py_refuse_masked((PyObject *)host) ||
                 cw_parameter_check_dtype(parameter, native, (PyObject *)host) ||
                 cw_py_append(&arguments->host_arrays,
                              PyByteArray_FromStringAndSize((char *)&argument, sizeof argument));
    Py_DECREF(native);
    return status ? -1 : 0;
}

static cw_py_array *upload_copy(cw_arguments *arguments, PyObject *host) {
    cw_py_array *device_copy =
        host ? cw_py_to_device(host, &(cw_py_request){.stream = (PyObject *)arguments->stream})
             : NULL;
    return cw_py_append(&arguments->kept, (PyObject *)device_copy) ? NULL : device_copy;
}

static bool overlap(cw_span a, cw_span b) {
    a.writes = true;
    return cw_span_conflicts(a, b);
}

// The bytes of the plain argument and of all plain ones that it touches, directly or not.
static cw_span group_span(const cw_arguments *arguments, cw_span span) {
    for (bool grew = true; grew;) {
        grew = false;
        for (Py_ssize_t i = 0; i < PyList_GET_SIZE(arguments->host_arrays); i++) {
            const host_argument *other = argument_at(arguments, i);
            if (!other->is_plain || !overlap(span, other->span))
                continue;
            grew |= other->span.begin < span.begin || other->span.end > span.end;
            span.begin = CW_MIN(span.begin, other->span.begin);
            span.end = CW_MAX(span.end, other->span.end);
        }
    }
    return span;
}

// Arguments that overlap on the host become views of one buffer, and so overlap alike.
static int upload_group(cw_arguments *arguments, cw_span span) {
    // The padding keeps each of them as aligned as it was.
    size_t padding = span.begin % 16;
    int64_t length = (int64_t)(span.end - span.begin), padded = length + (int64_t)padding, step = 1;
    cw_py_stream *stream = NULL;
    PyArray_Descr *byte = PyArray_DescrFromType(NPY_UINT8);
    cw_py_array *buffer =
        cw_py_array_create(&(cw_layout){.ndim = 1, .shape = &padded}, byte, CW_MEMORY_DEVICE,
                           &(cw_py_request){.stream = (PyObject *)arguments->stream}, &stream);
    Py_DECREF(byte);
    Py_XDECREF(stream);
    if (cw_py_append(&arguments->kept, (PyObject *)buffer))
        return -1;
    cw_move move = {{buffer->view.allocation, padding, {1, &length, &step, 1}},
                    (char *)span.begin,
                    &step,
                    0,
                    true};
    if (CW_RUN(cw_transfer_run(&move, arguments->stream->stream)))
        return -1;

    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(arguments->host_arrays); i++) {
        host_argument *member = argument_at(arguments, i);
        if (!member->is_plain || !overlap(span, member->span))
            continue;
        cw_view view = {buffer->view.allocation, padding + member->span.begin - span.begin,
                        cw_py_host_layout(member->host)};
        member->device_copy = cw_py_array_new(&view, PyArray_DESCR(member->host), true);
        if (cw_py_append(&arguments->kept, (PyObject *)member->device_copy))
            return -1;
    }
    return 0;
}

static bool is_same_view(PyArrayObject *a, PyArrayObject *b) {
    return PyArray_DATA(a) == PyArray_DATA(b) && PyArray_SAMESHAPE(a, b) &&
           PyArray_CompareLists(PyArray_STRIDES(a), PyArray_STRIDES(b), PyArray_NDIM(a)) &&
           PyArray_EquivTypes(PyArray_DESCR(a), PyArray_DESCR(b));
}

// A repacked copy can't overlap another as the originals do. That matters if either is written.
static int check_separable(const host_argument *a, const host_argument *b) {
    if ((a->is_plain && b->is_plain) || !cw_span_conflicts(a->span, b->span) ||
        is_same_view(a->host, b->host))
        return 0;
    int truth = cw_py_hosts_share_bytes((PyObject *)a->host, (PyObject *)b->host);
    if (truth == 1)
        return cw_parameter_refuse(b->parameter, PyExc_ValueError,
                                   "a NumPy array that can be copied by itself",
                                   (PyObject *)b->host,
                                   "It shares memory with another argument, and they are not both "
                                   "contiguous: upload their base with to_device(), and pass "
                                   "strided() views of that.");
    return truth;
}

static int give_copy(cw_arguments *arguments, Py_ssize_t index) {
    host_argument *argument = argument_at(arguments, index);
    for (Py_ssize_t i = 0; i < index && !argument->device_copy; i++)
        if (is_same_view(argument_at(arguments, i)->host, argument->host))
            argument->device_copy = argument_at(arguments, i)->device_copy;
    if (argument->device_copy)
        return 0;
    cw_span span = argument->is_plain ? group_span(arguments, argument->span) : argument->span;
    bool has_company = false;
    for (Py_ssize_t i = index + 1; i < PyList_GET_SIZE(arguments->host_arrays); i++)
        has_company |= argument->is_plain && overlap(span, argument_at(arguments, i)->span);
    if (has_company)
        return upload_group(arguments, span);
    argument->device_copy = upload_copy(arguments, (PyObject *)argument->host);
    return argument->device_copy ? 0 : -1;
}

int cw_host_arguments_upload(cw_arguments *arguments) {
    Py_ssize_t count = PyList_GET_SIZE(arguments->host_arrays);
    for (Py_ssize_t i = 0; i < count; i++)
        for (Py_ssize_t j = 0; j < i; j++)
            if (check_separable(argument_at(arguments, j), argument_at(arguments, i)))
                return -1;
    for (Py_ssize_t i = 0; i < count; i++) {
        const host_argument *argument = argument_at(arguments, i);
        if (give_copy(arguments, i))
            return -1;
        cw_arguments_add_array(arguments, argument->device_copy, argument->span.writes,
                               argument->slot);
    }
    return 0;
}

int cw_host_arguments_download(cw_arguments *arguments) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(arguments->host_arrays); i++) {
        const host_argument *argument = argument_at(arguments, i);
        if (argument->span.writes &&
            cw_py_move(&argument->device_copy->view, argument->host, CW_DOWNLOAD_FIELDS,
                       arguments->stream->stream, NULL))
            return -1;
    }
    return 0;
}
