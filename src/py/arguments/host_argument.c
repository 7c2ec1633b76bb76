#include "py/arguments/host_argument.h"

#include "core/graph/host_operands.h"
#include "core/memory/cpu_access.h"
#include "py/arguments/host_overlap.h"
#include "py/arguments/span_shape.h"
#include "py/arguments/type_check.h"
#include "py/array/create.h"
#include "py/array/move.h"
#include "py/base/dtype.h"
#include "py/base/host.h"

// A view whose C order is the order of the copy. No other thread can change its shape.
static PyArrayObject *view_for_copy(const cw_place *place, PyArrayObject *given, npy_intp *axes) {
    const cw_parameter_detail *span = place->parameter->detail;
    int ndim = PyArray_NDIM(given), reversed = 0;
    if (place->parameter->kind == CW_PARAMETER_SPAN && span->order == CW_SPAN_LEFT)
        reversed = CW_MIN(span->rank, ndim);
    for (int i = 0; i < ndim; i++)
        axes[i] = i < reversed ? reversed - 1 - i : i;
    if (!reversed && !place->arguments->call.for_graph)
        return given;
    PyObject *view = PyArray_Transpose(given, &(PyArray_Dims){axes, ndim});
    return cw_arguments_keep(place->arguments, view) ? NULL : (PyArrayObject *)view;
}

static int pack_shape_of_copy(const cw_host_array *host, const npy_intp *axes) {
    cw_layout layout = cw_py_host_layout(host->copied);
    int64_t dense[CW_MAX_DIMS], strides[CW_MAX_DIMS];
    cw_layout_dense_strides(&layout, false, dense);
    for (int i = 0; i < layout.ndim; i++)
        strides[axes[i]] = dense[i];
    layout.shape = PyArray_DIMS(host->given);
    layout.strides = strides;
    return cw_span_shape_pack(&host->place, (PyObject *)host->given, &layout,
                              PyArray_ISWRITEABLE(host->given));
}

static int note(const cw_place *place, PyArrayObject *given, PyArray_Descr *native, bool writes) {
    cw_call *call = &place->arguments->call;
    bool is_native = PyArray_EquivTypes(native, PyArray_DESCR(given));
    if (call->for_graph && !is_native)
        return cw_place_refuse(place, PyExc_TypeError, "an array in native byte order",
                               (PyObject *)given, "A graph's node does not swap bytes.");
    npy_intp axes[NPY_MAXDIMS];
    cw_host_array host = {.given = given, .span = cw_py_host_span(given, writes)};
    if (cw_place_detach(place, &host.place) || !(host.copied = view_for_copy(place, given, axes)) ||
        (place->parameter->kind == CW_PARAMETER_SPAN && pack_shape_of_copy(&host, axes)))
        return -1;
    host.is_plain = is_native && PyArray_IS_C_CONTIGUOUS(host.copied) && PyArray_ISALIGNED(given);
    return cw_py_check(cw_vector_append(&call->hosts, &host, sizeof host));
}

int cw_host_argument(const cw_place *place, PyObject *value) {
    if (!PyArray_Check(value) || !cw_parameter_takes_arrays(place->parameter))
        return CW_OTHER_KIND;
    PyArrayObject *given = (PyArrayObject *)value;
    bool writes = PyArray_ISWRITEABLE(given) && !cw_parameter_pointer(place->parameter)->readonly;
    cw_layout layout = cw_py_host_layout(given);
    if (writes && cw_layout_may_repeat(&layout))
        return cw_place_refuse(place, PyExc_ValueError, "an array that it may write", value,
                               "Its elements overlap, so writes would be lost: pass its "
                               ".copy(), or make it read-only.");
    PyArray_Descr *native = cw_py_dtype_for_device(PyArray_DESCR(given));
    int status = !native || cw_py_refuse_masked(value) ||
                 cw_type_check_elements(place, value, native, &layout) ||
                 note(place, given, native, writes);
    Py_XDECREF(native);
    return status ? -1 : 0;
}

static cw_py_array *view_within(const cw_host_array *host, cw_allocation *buffer, size_t offset) {
    cw_view view = {buffer, offset, cw_py_host_layout(host->copied)};
    cw_py_array *array = cw_py_array_new(&view, PyArray_DESCR(host->copied), true);
    return cw_arguments_keep(host->place.arguments, array) ? NULL : array;
}

static cw_py_array *place_group(const cw_host_array *leader) {
    cw_arguments *arguments = leader->place.arguments;
    int64_t length = (int64_t)(leader->group_end - leader->span.begin), step = 1;
    int64_t padded = length + (int64_t)leader->padding;
    PyArray_Descr *byte = PyArray_DescrFromType(NPY_UINT8);
    cw_py_array *buffer =
        cw_arguments_allocate(arguments, &(cw_layout){.ndim = 1, .shape = &padded}, byte);
    Py_DECREF(byte);
    if (!buffer)
        return NULL;
    cw_view all = {buffer->view.allocation, leader->padding, {1, &length, &step, 1}};
    cw_move move = {
        .device = all, .host = (char *)leader->span.begin, .host_strides = &step, .upload = true};
    if (!arguments->call.for_graph &&
        CW_RUN(cw_transfer_run(&move, arguments->call.stream->stream)))
        return NULL;
    return view_within(leader, all.allocation, all.offset);
}

static cw_py_array *place_one(const cw_host_array *host) {
    cw_arguments *arguments = host->place.arguments;
    const cw_host_array *leader = host->leader;
    if (leader && !host->is_plain)
        return leader->on_device;
    if (leader)
        return view_within(host, leader->on_device->view.allocation,
                           leader->padding + host->span.begin - leader->span.begin);
    if (host->group_end)
        return place_group(host);
    cw_layout layout = cw_py_host_layout(host->copied);
    if (arguments->call.for_graph)
        return cw_arguments_allocate(arguments, &layout, PyArray_DESCR(host->copied));
    cw_py_request request = {.stream = (PyObject *)arguments->call.stream};
    cw_py_array *array = cw_py_to_device((PyObject *)host->copied, &request);
    return cw_arguments_keep(arguments, array) ? NULL : array;
}

int cw_host_arguments_place(cw_arguments *arguments) {
    const cw_call *call = &arguments->call;
    if (cw_host_overlap_resolve(arguments))
        return -1;
    for (size_t i = 0; i < call->hosts.count; i++) {
        cw_host_array *host = &CW_ITEMS(&call->hosts, cw_host_array)[i];
        if (host->is_shared
                ? !call->for_graph && cw_py_host_wait(host->given, host->span.writes)
                : !(host->on_device = place_one(host)) ||
                      cw_place_add_array(&host->place, host->on_device, host->span.writes,
                                         cw_place_address(&host->place)))
            return -1;
    }
    return 0;
}

int cw_host_arguments_download(const cw_call *call) {
    for (size_t i = 0; i < call->hosts.count; i++) {
        const cw_host_array *host = &CW_ITEMS(&call->hosts, cw_host_array)[i];
        const cw_view *view = &host->on_device->view;
        // Even if the kernel only reads a shared array, the caller may write it next.
        if (host->is_shared
                ? CW_RUN(cw_view_wait_for_cpu(view, true))
                : host->span.writes && cw_py_move(view, host->copied, CW_DOWNLOAD_FIELDS,
                                                  call->stream->stream, NULL))
            return -1;
    }
    return 0;
}

int cw_host_arguments_list(const cw_call *call, cw_vector *operands) {
    for (size_t i = 0; i < call->hosts.count; i++) {
        const cw_host_array *host = &CW_ITEMS(&call->hosts, cw_host_array)[i];
        cw_host_operand operand = {
            {NULL, (uintptr_t)PyArray_DATA(host->copied), cw_py_host_layout(host->copied)},
            host->on_device->view,
            host->span.writes};
        if (!host->is_shared && PyArray_NBYTES(host->copied) &&
            cw_py_check(cw_vector_append(operands, &operand, sizeof operand)))
            return -1;
    }
    return 0;
}
