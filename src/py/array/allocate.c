#include "py/array/allocate.h"

#include "core/memory/memory.h"
#include "core/memory/reuse_cache.h"
#include "core/memory/shared_memory.h"
#include "py/base/dtype.h"
#include "py/device/scope.h"

// Textures accept rows, and so any range of rows, aligned to this.
#define PITCH_ALIGNMENT 512

static int parse_memory(PyObject *name, cw_memory *memory) {
    if (!cw_py_is_given(name))
        return 0;
    for (cw_memory kind = CW_MEMORY_DEVICE; kind <= CW_MEMORY_PINNED; kind++) {
        if (PyUnicode_Check(name) &&
            PyUnicode_CompareWithASCIIString(name, cw_py_memory_name(kind)) == 0) {
            *memory = kind;
            return 0;
        }
    }
    PyErr_Format(PyExc_ValueError, "memory must be 'device', 'managed' or 'pinned', not %R", name);
    return -1;
}

static int check_shareable(cw_memory memory) {
    if (memory == CW_MEMORY_DEVICE)
        return 0;
    PyErr_Format(PyExc_ValueError, "shareable=True needs memory='device', not '%s'",
                 cw_py_memory_name(memory));
    return -1;
}

// As in NumPy, a subarray dtype adds axes, and a string without a length has one character.
static int settle_dtype(cw_py_array_plan *plan) {
    if (!PyDataType_HASSUBARRAY(plan->dtype) && PyDataType_ELSIZE(plan->dtype))
        return 0;
    PyArrayObject *item = (PyArrayObject *)PyArray_Empty(0, NULL, plan->dtype, 0);
    plan->dtype = item ? (PyArray_Descr *)Py_NewRef(PyArray_DESCR(item)) : NULL;
    int status = item ? 0 : -1;
    if (item && plan->ndim + PyArray_NDIM(item) > CW_MAX_DIMS) {
        PyErr_Format(PyExc_ValueError, "an array has at most %d dimensions", CW_MAX_DIMS);
        status = -1;
    }
    for (int i = 0; status == 0 && i < PyArray_NDIM(item); i++)
        plan->shape[plan->ndim++] = PyArray_DIM(item, i);
    Py_XDECREF(item);
    return status;
}

// Lists the axes from the one that varies fastest in memory.
static int order_axes(const cw_py_array_plan *plan, const cw_layout *like, PyObject *name,
                      int *axes) {
    NPY_ORDER order = NPY_CORDER;
    if (name && !PyArray_OrderConverter(name, &order))
        return -1;
    bool follows_like = order == NPY_KEEPORDER || order == NPY_ANYORDER;
    if (follows_like && like->ndim && !like->strides) {
        PyErr_Format(PyExc_ValueError, "order must be 'C' or 'F', not %R", name);
        return -1;
    }
    if (follows_like && (like->ndim != plan->ndim || cw_layout_is_dense(like, false)))
        order = NPY_CORDER;
    else if (follows_like && cw_layout_is_dense(like, true))
        order = NPY_FORTRANORDER;
    for (int i = 0; i < plan->ndim; i++) {
        int axis = order == NPY_FORTRANORDER ? i : plan->ndim - 1 - i, place = i;
        for (; order == NPY_KEEPORDER && place &&
               llabs(like->strides[axes[place - 1]]) > llabs(like->strides[axis]);
             place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }
    return 0;
}

static int lay_out(cw_py_array_plan *plan, const int *axes, bool pitched) {
    int64_t itemsize = PyDataType_ELSIZE(plan->dtype), stride = CW_MAX(itemsize, 1);
    bool overflows = false, is_empty = itemsize == 0;
    for (int i = 0; i < plan->ndim; i++) {
        int64_t extent = plan->shape[axes[i]];
        if (extent < 0) {
            PyErr_SetString(PyExc_ValueError, "negative dimensions are not allowed");
            return -1;
        }
        is_empty |= extent == 0;
        plan->strides[axes[i]] = itemsize ? stride : 0;
        overflows |= __builtin_mul_overflow(stride, CW_MAX(extent, 1), &stride);
        if (pitched && i == 0 && plan->ndim > 1 && !overflows)
            overflows = __builtin_add_overflow(stride, -stride & (PITCH_ALIGNMENT - 1), &stride);
    }
    if (overflows) {
        PyErr_SetString(PyExc_ValueError,
                        "the array is too big: its size in bytes overflows 63 bits");
        return -1;
    }
    plan->bytes = is_empty ? 0 : (size_t)stride;
    return 0;
}

int cw_py_array_plan_make(cw_py_array_plan *plan, const cw_layout *like, PyArray_Descr *fallback,
                          const cw_py_request *request) {
    plan->ndim = like->ndim;
    for (int i = 0; i < like->ndim; i++)
        plan->shape[i] = like->shape[i];
    PyArray_Descr *asked = NULL;
    if (request->dtype && !PyArray_DescrConverter2(request->dtype, &asked))
        return -1;
    plan->dtype = cw_py_dtype_for_device(asked ? asked : fallback);
    Py_XDECREF(asked);
    int axes[CW_MAX_DIMS];
    return !plan->dtype || settle_dtype(plan) || order_axes(plan, like, request->order, axes) ||
                   lay_out(plan, axes, request->pitched)
               ? -1
               : 0;
}

static cw_allocation *allocate(size_t bytes, cw_memory memory, bool shareable, cw_stream *stream) {
    if (shareable)
        return CW_WITHOUT_GIL(cw_shared_memory_allocate(stream->context, bytes));
    cw_allocation *cached =
        memory == CW_MEMORY_DEVICE ? cw_reuse_cache_try_take(stream, bytes) : NULL;
    return cached ? cached : CW_WITHOUT_GIL(cw_memory_allocate(memory, stream, bytes));
}

static cw_py_array *build(const cw_py_array_plan *plan, cw_memory memory, bool shareable,
                          cw_stream *stream) {
    cw_allocation *allocation = allocate(plan->bytes, memory, shareable, stream);
    if (!allocation)
        return cw_py_raise();
    cw_view view = {allocation, 0, cw_py_array_plan_layout(plan)};
    cw_py_array *array = cw_py_array_new(&view, plan->dtype, true);
    if (!cw_allocation_release_if_shared(allocation))
        CW_DO(cw_allocation_release(allocation));
    return array;
}

CW_FLAT cw_py_array *cw_py_array_create(const cw_layout *like, PyArray_Descr *dtype,
                                        cw_memory memory, const cw_py_request *request,
                                        cw_py_stream **stream) {
    cw_py_array_plan plan;
    plan.dtype = NULL;
    if (request->shareable)
        memory = CW_MEMORY_DEVICE;
    *stream = cw_py_array_plan_make(&plan, like, dtype, request) ||
                      parse_memory(request->memory, &memory) ||
                      (request->shareable && check_shareable(memory))
                  ? NULL
                  : cw_py_pick_stream(request->stream, request->device);
    cw_py_array *array =
        *stream ? build(&plan, memory, request->shareable, (*stream)->stream) : NULL;
    if (!array)
        Py_CLEAR(*stream);
    Py_XDECREF(plan.dtype);
    return array;
}
