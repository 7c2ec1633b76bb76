#include "py/array/create.h"

#include "py/array/assign.h"
#include "py/array/device_write.h"
#include "py/array/host_transfer.h"
#include "py/array/pieces.h"
#include "py/base/conversion.h"
#include "py/base/host.h"
#include "py/device/scope.h"

typedef enum {
    EMPTY,
    ZEROS,
    ONES,
    FULL
} contents;

CW_APART static int fill_zeros(cw_py_array *array, cw_stream *stream) {
    void *item = PyMem_Calloc(1, array->view.layout.itemsize);
    if (!item)
        PyErr_NoMemory();
    int status = item ? cw_py_fill_view(array, item, stream) : -1;
    PyMem_Free(item);
    return status;
}

static int initialise(cw_py_array *array, contents kind, PyObject *value, cw_py_stream *stream) {
    if (kind == EMPTY)
        return 0;
    if (kind == ZEROS)
        return fill_zeros(array, stream->stream);
    value = kind == ONES ? PyLong_FromLong(1) : Py_NewRef(value);
    int status = value ? cw_py_assign((PyObject *)array, value, (PyObject *)stream) : -1;
    Py_XDECREF(value);
    return status;
}

static PyObject *create(const cw_layout *like, PyArray_Descr *dtype, cw_memory memory,
                        const cw_py_request *request, contents kind, PyObject *value) {
    cw_py_stream *stream = NULL;
    cw_py_array *array = cw_py_array_create(like, dtype, memory, request, &stream);
    if (array && initialise(array, kind, value, stream))
        Py_CLEAR(array);
    Py_XDECREF(stream);
    return (PyObject *)array;
}

// Unless told otherwise, what is modelled on an Array goes in its context.
static PyObject *create_beside(cw_py_array *model, cw_py_request request, contents kind,
                               PyObject *value) {
    cw_py_stream *beside = NULL;
    if (!cw_py_is_given(request.device) && !cw_py_is_given(request.stream)) {
        beside = cw_py_pick_stream_in(NULL, cw_py_array_context(model), NULL);
        if (!beside)
            return NULL;
        request.stream = (PyObject *)beside;
    }
    PyObject *array = create(&model->view.layout, model->dtype, model->view.allocation->memory,
                             &request, kind, value);
    Py_XDECREF(beside);
    return array;
}

static PyArray_Descr *default_dtype(contents kind, PyObject *value, const cw_py_request *request) {
    if (kind != FULL || cw_py_is_given(request->dtype))
        return PyArray_DescrFromType(NPY_DOUBLE);
    if (cw_py_is_array(value))
        return (PyArray_Descr *)Py_NewRef(((cw_py_array *)value)->dtype);
    return PyArray_DescrFromObject(value, NULL);
}

static PyObject *create_shaped(PyObject *shape, const cw_py_request *request, contents kind,
                               PyObject *value) {
    PyArray_Dims dims = {NULL, 0};
    if (!PyArray_IntpConverter(shape, &dims))
        return NULL;
    PyArray_Descr *dtype = default_dtype(kind, value, request);
    cw_layout like = {.ndim = dims.len, .shape = dims.ptr};
    PyObject *array = dtype ? create(&like, dtype, CW_MEMORY_DEVICE, request, kind, value) : NULL;
    Py_XDECREF(dtype);
    PyDimMem_FREE(dims.ptr);
    return array;
}

static PyObject *create_like(PyObject *model, cw_py_request request, contents kind,
                             PyObject *value) {
    PyObject *keep_order = PyUnicode_FromString("K"), *array = NULL;
    if (!cw_py_is_given(request.order))
        request.order = keep_order;
    if (keep_order && cw_py_is_array(model)) {
        array = create_beside((cw_py_array *)model, request, kind, value);
    } else if (cw_py_is_columns(model)) {
        PyErr_SetString(PyExc_TypeError,
                        "for columns like these, use Columns.empty(c.shape, c.dtype)");
    } else if (keep_order) {
        PyArrayObject *host = cw_py_host_from(model, NULL);
        if (host) {
            cw_layout like = cw_py_host_layout(host);
            array = create(&like, PyArray_DESCR(host), CW_MEMORY_DEVICE, &request, kind, value);
        }
        Py_XDECREF(host);
    }
    Py_XDECREF(keep_order);
    return array;
}

static PyObject *construct(PyObject *args, PyObject *kwargs, const char *format, contents kind,
                           bool like) {
    cw_py_request asked = {0};
    PyObject *first = NULL, *value = NULL;
    char *names[] = {like ? "a" : "shape",
                     "fill_value",
                     "dtype",
                     "order",
                     "memory",
                     "device",
                     "stream",
                     "pitched",
                     "shareable",
                     NULL};
    int parsed = 0;
    if (kind != FULL && cw_py_is_bare_call(args, kwargs, 2)) {
        parsed = true;
        first = PyTuple_GET_ITEM(args, 0);
        asked.dtype = PyTuple_GET_ITEM(args, 1);
    } else if (kind == FULL) {
        parsed = PyArg_ParseTupleAndKeywords(
            args, kwargs, format, names, &first, &value, &asked.dtype, &asked.order, &asked.memory,
            &asked.device, &asked.stream, &asked.pitched, &asked.shareable);
    } else {
        names[1] = names[0];
        parsed = PyArg_ParseTupleAndKeywords(args, kwargs, format, names + 1, &first, &asked.dtype,
                                             &asked.order, &asked.memory, &asked.device,
                                             &asked.stream, &asked.pitched, &asked.shareable);
    }
    if (!parsed)
        return NULL;
    return like ? create_like(first, asked, kind, value)
                : create_shaped(first, &asked, kind, value);
}

#define CONSTRUCTOR(name, required, kind, like)                                                    \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {         \
        return construct(args, kwargs, required "|OO$OOOpp:" #name, kind, like);                   \
    }

CONSTRUCTOR(empty, "O", EMPTY, false)
CONSTRUCTOR(zeros, "O", ZEROS, false)
CONSTRUCTOR(ones, "O", ONES, false)
CONSTRUCTOR(full, "OO", FULL, false)
CONSTRUCTOR(empty_like, "O", EMPTY, true)
CONSTRUCTOR(zeros_like, "O", ZEROS, true)
CONSTRUCTOR(ones_like, "O", ONES, true)
CONSTRUCTOR(full_like, "OO", FULL, true)

// `dtype` is native, or NULL.
static cw_py_array *upload_one(PyObject *x, PyArray_Descr *dtype, const cw_py_request *request) {
    PyArrayObject *host = cw_py_host_to_upload(x, dtype);
    if (!host)
        return NULL;
    // Otherwise the host array has the dtype by now, with any length that the request left open.
    bool converts = dtype && cw_py_conversion_exists(PyArray_DESCR(host), dtype);
    cw_layout like = cw_py_host_layout(host);
    cw_py_stream *stream = NULL;
    cw_py_array *array = cw_py_array_create(&like, converts ? dtype : PyArray_DESCR(host),
                                            CW_MEMORY_DEVICE, request, &stream);
    if (array && (like.itemsize ? cw_py_array_upload(array, host, stream->stream)
                                : fill_zeros(array, stream->stream)))
        Py_CLEAR(array);
    Py_XDECREF(stream);
    Py_DECREF(host);
    return array;
}

CW_APART static cw_py_array *upload_stacked(PyObject *arrays, PyArray_Descr *dtype,
                                            const cw_py_request *request) {
    PyArrayObject *first = (PyArrayObject *)PyTuple_GET_ITEM(arrays, 0);
    int64_t shape[CW_MAX_DIMS] = {PyTuple_GET_SIZE(arrays)}, strides[CW_MAX_DIMS];
    cw_layout like = {PyArray_NDIM(first) + 1, shape, strides, 1};
    for (int i = 1; i < like.ndim; i++)
        shape[i] = PyArray_DIM(first, i - 1);
    cw_layout_dense_strides(&like, false, strides);
    cw_py_stream *stream = NULL;
    cw_py_array *array = cw_py_array_create(&like, dtype ? dtype : PyArray_DESCR(first),
                                            CW_MEMORY_DEVICE, request, &stream);
    if (array && cw_py_pieces_upload(array, arrays, stream->stream))
        Py_CLEAR(array);
    Py_XDECREF(stream);
    return array;
}

cw_py_array *cw_py_to_device(PyObject *x, const cw_py_request *request) {
    if (cw_py_is_operand(x)) {
        cw_py_operand model = cw_py_operand_of(x);
        return (cw_py_array *)create(model.layout, model.dtype, CW_MEMORY_DEVICE, request, FULL, x);
    }
    PyArray_Descr *dtype = NULL;
    if (request->dtype && !PyArray_DescrConverter2(request->dtype, &dtype))
        return NULL;
    if (dtype) {
        Py_SETREF(dtype, cw_py_dtype_for_device(dtype));
        if (!dtype)
            return NULL;
    }
    cw_py_request rest = *request;
    rest.dtype = NULL;
    PyObject *arrays = cw_py_pieces_to_stack(x, dtype);
    cw_py_array *array =
        arrays ? upload_stacked(arrays, dtype, &rest) : upload_one(x, dtype, &rest);
    Py_XDECREF(arrays);
    Py_XDECREF(dtype);
    return array;
}

// The commonest call, compiled with all its options known.
CW_APART CW_FLAT static PyObject *upload_plainly(PyObject *ndarray) {
    return (PyObject *)upload_one(ndarray, NULL, &(cw_py_request){0});
}

PyObject *cw_py_call_to_device(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
    cw_py_request asked = {0};
    if (cw_py_is_bare_call(args, kwargs, 1)) {
        PyObject *only = PyTuple_GET_ITEM(args, 0);
        return PyArray_CheckExact(only) ? upload_plainly(only)
                                        : (PyObject *)cw_py_to_device(only, &asked);
    }
    PyObject *x = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O$OOOOpp:to_device",
                                     (char *[]){"x", "dtype", "order", "memory", "device", "stream",
                                                "pitched", "shareable", NULL},
                                     &x, &asked.dtype, &asked.order, &asked.memory, &asked.device,
                                     &asked.stream, &asked.pitched, &asked.shareable))
        return NULL;
    return (PyObject *)cw_py_to_device(x, &asked);
}

// The copy goes elsewhere, but is queued on a stream in the source's context.
static PyObject *copy_from_stream(cw_py_array *self, cw_py_request request, PyObject *stream) {
    request.stream = NULL;
    cw_py_array *copy = (cw_py_array *)create_beside(self, request, EMPTY, NULL);
    if (copy && cw_py_assign((PyObject *)copy, (PyObject *)self, stream))
        Py_CLEAR(copy);
    return (PyObject *)copy;
}

PyObject *cw_py_array_copy(cw_py_array *self, PyObject *args, PyObject *kwargs) {
    cw_py_request asked = {0};
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "|O$OOOp:copy",
            (char *[]){"order", "device", "memory", "stream", "shareable", NULL}, &asked.order,
            &asked.device, &asked.memory, &asked.stream, &asked.shareable) ||
        cw_py_array_check_alive(self))
        return NULL;
    if (cw_py_is_given(asked.device) && cw_py_is_given(asked.stream))
        return copy_from_stream(self, asked, asked.stream);
    return create_beside(self, asked, FULL, (PyObject *)self);
}

PyObject *cw_py_array_clone(cw_py_array *self, PyObject *Py_UNUSED(ignored)) {
    return create_like((PyObject *)self, (cw_py_request){0}, FULL, (PyObject *)self);
}

PyMethodDef cw_py_create_functions[] = {
    {"empty", CW_METHOD(empty), CW_KEYWORDS, NULL},
    {"zeros", CW_METHOD(zeros), CW_KEYWORDS, NULL},
    {"ones", CW_METHOD(ones), CW_KEYWORDS, NULL},
    {"full", CW_METHOD(full), CW_KEYWORDS, NULL},
    {"empty_like", CW_METHOD(empty_like), CW_KEYWORDS, NULL},
    {"zeros_like", CW_METHOD(zeros_like), CW_KEYWORDS, NULL},
    {"ones_like", CW_METHOD(ones_like), CW_KEYWORDS, NULL},
    {"full_like", CW_METHOD(full_like), CW_KEYWORDS, NULL},
    {NULL},
};
