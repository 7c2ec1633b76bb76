#include "py/array/columns_create.h"

#include "py/array/assign.h"
#include "py/array/leaves.h"
#include "py/base/host.h"
#include "py/device/scope.h"

static cw_py_array *allocate_leaf(const cw_py_leaf_source *source, PyArray_Descr *cell) {
    cw_py_stream *stream = NULL;
    cw_py_array *cells =
        cw_py_array_create(source->like, cell, CW_MEMORY_DEVICE, source->request, &stream);
    Py_XDECREF(stream);
    return cells;
}

// A record's share of a leaf is obtained as one opaque cell, so that a pitch never splits it.
static int add_leaf(const cw_leaf *in_record, void *state) {
    cw_py_leaf_source *source = state;
    cw_leaf leaf = *in_record;
    cw_layout inner = {leaf.ndim, leaf.shape, NULL, (size_t)PyDataType_ELSIZE(leaf.dtype)};
    cw_layout_dense_strides(&inner, false, leaf.strides);
    leaf.offset = 0;
    PyArray_Descr *cell = cw_py_dtype_opaque(cw_layout_bytes(&inner));
    if (!cell)
        return -1;
    cw_py_array *cells = source->obtain(source, cell);
    int status =
        cw_py_append(&source->leaves, cells ? (PyObject *)cw_py_leaf_view(cells, &leaf) : NULL);
    Py_XDECREF(cells);
    Py_DECREF(cell);
    return status;
}

static int check_records(PyArray_Descr *dtype, PyArray_Descr *asked, PyObject *pointers) {
    Py_ssize_t count = PyDataType_HASFIELDS(dtype) ? cw_py_dtype_count_leaves(dtype) : 0;
    if (count == 0)
        PyErr_Format(PyExc_TypeError,
                     "Columns holds records, and the dtype %S has no fields; use an Array", dtype);
    else if (count > 0 && pointers && PyTuple_GET_SIZE(pointers) != count)
        PyErr_Format(PyExc_ValueError,
                     "the dtype has %zd leaves and needs a pointer for each, but %zd were given",
                     count, PyTuple_GET_SIZE(pointers));
    else if (count > 0 && pointers && !PyArray_EquivTypes(dtype, asked))
        PyErr_Format(PyExc_TypeError, "the GPU can't read %R: its byte order is not native", asked);
    else if (count > 0)
        return 0;
    return -1;
}

static PyObject *assemble(cw_py_leaf_source *source, PyArray_Descr *asked) {
    PyArray_Descr *dtype = cw_py_dtype_for_device(asked);
    if (!dtype || check_records(dtype, asked, source->pointers) ||
        cw_py_dtype_visit(dtype, add_leaf, source))
        Py_CLEAR(source->leaves);
    PyObject *self = cw_py_columns_new(source->leaves, dtype, source->like->ndim);
    Py_XDECREF(dtype);
    return self;
}

PyObject *cw_py_columns_assemble(cw_py_leaf_source source, PyObject *dtype_like) {
    PyArray_Dims dims = {NULL, 0};
    PyArray_Descr *dtype = NULL;
    PyObject *self = NULL;
    if (PyArray_IntpConverter(source.shape, &dims) && PyArray_DescrConverter(dtype_like, &dtype)) {
        source.like = &(cw_layout){.ndim = dims.len, .shape = dims.ptr};
        self = assemble(&source, dtype);
    }
    Py_XDECREF(dtype);
    PyDimMem_FREE(dims.ptr);
    return self;
}

PyObject *cw_py_columns_empty(PyObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    cw_py_request asked = {0};
    cw_py_leaf_source source = {.obtain = allocate_leaf, .request = &asked};
    PyObject *dtype = NULL;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "OO|$OOOp:empty",
            (char *[]){"shape", "dtype", "memory", "device", "stream", "pitched", NULL},
            &source.shape, &dtype, &asked.memory, &asked.device, &asked.stream, &asked.pitched))
        return NULL;
    return cw_py_columns_assemble(source, dtype);
}

static PyObject *copy_of(PyObject *records, const cw_layout *like, PyArray_Descr *dtype,
                         cw_py_request request) {
    request.stream = (PyObject *)cw_py_pick_stream(request.stream, request.device);
    PyObject *self =
        request.stream
            ? assemble(
                  &(cw_py_leaf_source){.obtain = allocate_leaf, .like = like, .request = &request},
                  dtype)
            : NULL;
    if (self && cw_py_assign(self, records, request.stream))
        Py_CLEAR(self);
    Py_XDECREF(request.stream);
    return self;
}

PyObject *cw_py_columns_from_numpy(PyObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    cw_py_request asked = {0};
    PyObject *records = NULL;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "O|$OOOp:from_numpy",
            (char *[]){"records", "memory", "device", "stream", "pitched", NULL}, &records,
            &asked.memory, &asked.device, &asked.stream, &asked.pitched))
        return NULL;
    if (cw_py_is_operand(records)) {
        cw_py_operand source = cw_py_operand_of(records);
        return copy_of(records, source.layout, source.dtype, asked);
    }
    PyArrayObject *host = cw_py_host_from(records, NULL);
    if (!host)
        return NULL;
    cw_layout like = cw_py_host_layout(host);
    PyObject *self = copy_of((PyObject *)host, &like, PyArray_DESCR(host), asked);
    Py_DECREF(host);
    return self;
}
