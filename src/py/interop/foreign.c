#include "py/interop/foreign.h"

#include "core/base/runtime.h"
#include "core/interop/imported_memory.h"
#include "core/interop/pointer.h"
#include "py/base/ctypes.h"
#include "py/base/dtype.h"
#include "py/device/scope.h"
#include "py/interop/import_owner.h"

static int parse_integers(PyObject *sequence, int64_t *values) {
    PyArray_Dims dims = {NULL, 0};
    if (!PyArray_IntpConverter(sequence, &dims))
        return -1;
    for (int i = 0; i < CW_MIN(dims.len, CW_MAX_DIMS); i++)
        values[i] = dims.ptr[i];
    PyDimMem_FREE(dims.ptr);
    return dims.len;
}

int cw_py_foreign_parse_layout(cw_py_foreign *foreign, PyObject *shape, PyObject *strides) {
    foreign->is_dense = !cw_py_is_given(strides);
    int ndim = foreign->ndim = parse_integers(shape, foreign->shape);
    int count = ndim < 0 || foreign->is_dense ? ndim : parse_integers(strides, foreign->strides);
    if (count >= 0 && count != ndim)
        PyErr_Format(PyExc_ValueError, "the shape %R needs %d strides, not %R", shape, ndim,
                     strides);
    return count >= 0 && count == ndim ? 0 : -1;
}

// Gives the reason why no array can be laid out so, or NULL.
static const char *find_flaw(const cw_py_foreign *foreign, size_t itemsize) {
    if (foreign->ndim > CW_MAX_DIMS)
        return "the array has too many dimensions";
    int64_t bytes = CW_MAX((int64_t)itemsize, 1), reach = bytes;
    bool overflows = foreign->address > INT64_MAX;
    for (int i = 0; i < foreign->ndim; i++) {
        int64_t extent = CW_MAX(foreign->shape[i], 1), step = 0;
        if (foreign->shape[i] < 0)
            return "negative dimensions are not allowed";
        int64_t stride = foreign->is_dense ? 0 : foreign->strides[i];
        overflows |= __builtin_mul_overflow(bytes, extent, &bytes) || stride == INT64_MIN ||
                     __builtin_mul_overflow(extent - 1, llabs(stride), &step) ||
                     __builtin_add_overflow(reach, step, &reach);
    }
    return overflows ? "the array's addresses overflow 63 bits" : NULL;
}

static cw_allocation *find_allocation(cw_view *view, CUdeviceptr address, cw_context *here) {
    bool is_empty = cw_layout_bytes(&view->layout) == 0;
    cw_allocation *allocation =
        is_empty ? cw_allocation_find(address)
                 : cw_pointer_import(here, cw_layout_span(&view->layout, address, true));
    if (is_empty && !allocation)
        allocation = cw_imported_memory_share(here, CW_MEMORY_DEVICE, address, 0);
    if (allocation)
        view->offset = address - allocation->resource.address;
    return allocation;
}

static int check_dtype(PyArray_Descr *dtype) {
    PyArray_Descr *native = cw_py_dtype_for_device(dtype);
    if (native && !PyArray_EquivTypes(native, dtype))
        PyErr_Format(PyExc_TypeError, "the GPU can't use the dtype %S in place: it is byte-swapped",
                     dtype);
    else if (native && PyDataType_HASSUBARRAY(dtype))
        PyErr_Format(PyExc_TypeError, "the dtype %S is a subarray: put its axes in the shape",
                     dtype);
    Py_XDECREF(native);
    return PyErr_Occurred() ? -1 : 0;
}

cw_py_array *cw_py_foreign_wrap(const cw_py_foreign *foreign, PyObject *owner, cw_context *here) {
    int64_t dense[CW_MAX_DIMS];
    cw_view view = {.layout = {foreign->ndim, foreign->shape,
                               foreign->is_dense ? dense : foreign->strides,
                               (size_t)PyDataType_ELSIZE(foreign->dtype)}};
    const char *flaw = find_flaw(foreign, view.layout.itemsize);
    if (flaw)
        return (cw_py_array *)PyErr_Format(PyExc_ValueError, "%s", flaw);
    if (check_dtype(foreign->dtype) || cw_py_check(cw_runtime_check()))
        return NULL;
    if (foreign->is_dense)
        cw_layout_dense_strides(&view.layout, false, dense);
    view.allocation = CW_WITHOUT_GIL(find_allocation(&view, foreign->address, here));
    if (!view.allocation)
        return cw_py_raise();
    PyObject *keeper =
        cw_py_is_given(owner) ? cw_py_import_owner_new(cw_view_access(&view, true), owner) : NULL;
    cw_py_array *array =
        keeper || !cw_py_is_given(owner)
            ? cw_py_array_new_imported(&view, foreign->dtype, foreign->writeable, keeper)
            : NULL;
    Py_XDECREF(keeper);
    if (!cw_allocation_release_if_shared(view.allocation))
        CW_DO(cw_allocation_release(view.allocation));
    return array;
}

bool cw_py_is_own_address(CUdeviceptr address) {
    cw_allocation *own = cw_runtime_is_forked() ? NULL : cw_allocation_find(address);
    if (own && !cw_allocation_release_if_shared(own))
        CW_DO(cw_allocation_release(own));
    return own != NULL;
}

cw_py_array *cw_py_from_pointer(PyObject *pointer, PyObject *shape, PyArray_Descr *dtype,
                                PyObject *strides, PyObject *owner) {
    cw_py_foreign foreign = {.dtype = dtype, .writeable = true};
    if (cw_py_parse_address(pointer, &foreign.address) ||
        cw_py_foreign_parse_layout(&foreign, shape, strides))
        return NULL;
    cw_py_stream *current = cw_py_name_stream(NULL, NULL);
    cw_py_array *array =
        current ? cw_py_foreign_wrap(&foreign, owner, current->stream->context) : NULL;
    Py_XDECREF(current);
    return array;
}
