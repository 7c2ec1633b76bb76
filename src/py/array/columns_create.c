// Columns' constructors.
#include "py/array/columns.h"

#include "py/array/assign.h"
#include "py/array/create.h"
#include "py/array/leaves.h"
#include "py/base/host.h"
#include "py/device/scope.h"
#include "py/interop/foreign.h"

// The leaves are allocated as requested, or else lie at the pointers.
typedef struct {
    const cw_layout *like;
    const cw_py_request *request;
    PyObject *pointers, *shape, *owner;
    PyObject *leaves;
} leaf_source;

static cw_py_array *obtain(const leaf_source *plan, PyArray_Descr *cell) {
    if (plan->pointers) {
        Py_ssize_t index = plan->leaves ? PyList_GET_SIZE(plan->leaves) : 0;
        return cw_py_from_pointer(PyTuple_GET_ITEM(plan->pointers, index), plan->shape, cell, NULL,
                                  plan->owner);
    }
    cw_py_stream *stream = NULL;
    cw_py_array *cells =
        cw_py_array_create(plan->like, cell, CW_MEMORY_DEVICE, plan->request, &stream);
    Py_XDECREF(stream);
    return cells;
}

// A record's share of a leaf is obtained as one opaque cell, so that a pitch never splits it.
static int add_leaf(const cw_leaf *in_record, void *state) {
    leaf_source *plan = state;
    cw_leaf leaf = *in_record;
    cw_layout inner = {leaf.ndim, leaf.shape, NULL, (size_t)PyDataType_ELSIZE(leaf.dtype)};
    cw_layout_dense_strides(&inner, false, leaf.strides);
    leaf.offset = 0;
    PyArray_Descr *cell = PyArray_DescrNewFromType(NPY_VOID);
    if (!cell)
        return -1;
    PyDataType_SET_ELSIZE(cell, (npy_intp)cw_layout_bytes(&inner));
    cw_py_array *cells = obtain(plan, cell);
    int status =
        cw_py_append(&plan->leaves, cells ? (PyObject *)cw_py_leaf_view(cells, &leaf) : NULL);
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

static PyObject *assemble(leaf_source *plan, PyArray_Descr *asked) {
    PyArray_Descr *dtype = cw_py_dtype_for_device(asked);
    if (!dtype || check_records(dtype, asked, plan->pointers) ||
        cw_py_dtype_visit(dtype, add_leaf, plan))
        Py_CLEAR(plan->leaves);
    PyObject *self = cw_py_columns_new(plan->leaves, dtype, plan->like->ndim);
    Py_XDECREF(dtype);
    return self;
}

static PyObject *assemble_shaped(leaf_source plan, PyObject *dtype_like) {
    PyArray_Dims dims = {NULL, 0};
    PyArray_Descr *dtype = NULL;
    PyObject *self = NULL;
    if (PyArray_IntpConverter(plan.shape, &dims) && PyArray_DescrConverter(dtype_like, &dtype)) {
        plan.like = &(cw_layout){.ndim = dims.len, .shape = dims.ptr};
        self = assemble(&plan, dtype);
    }
    Py_XDECREF(dtype);
    PyDimMem_FREE(dims.ptr);
    return self;
}

PyObject *cw_py_columns_empty(PyObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    cw_py_request asked = {0};
    leaf_source plan = {.request = &asked};
    PyObject *dtype = NULL;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "OO|$OOOp:empty",
            (char *[]){"shape", "dtype", "memory", "device", "stream", "pitched", NULL},
            &plan.shape, &dtype, &asked.memory, &asked.device, &asked.stream, &asked.pitched))
        return NULL;
    return assemble_shaped(plan, dtype);
}

static PyObject *copy_of(PyObject *records, const cw_layout *like, PyArray_Descr *dtype,
                         cw_py_request request) {
    request.stream = (PyObject *)cw_py_pick_stream(request.stream, request.device);
    PyObject *self =
        request.stream ? assemble(&(leaf_source){.like = like, .request = &request}, dtype) : NULL;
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

PyObject *cw_py_columns_from_pointers(PyObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    leaf_source plan = {0};
    PyObject *pointers = NULL, *dtype = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OOO|$O:from_pointers",
                                     (char *[]){"ptrs", "shape", "dtype", "owner", NULL}, &pointers,
                                     &plan.shape, &dtype, &plan.owner))
        return NULL;
    plan.pointers = PySequence_Tuple(pointers);
    PyObject *self = plan.pointers ? assemble_shaped(plan, dtype) : NULL;
    Py_XDECREF(plan.pointers);
    return self;
}
