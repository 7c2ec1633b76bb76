#include "py/array/scalar.h"

#include "py/array/host_transfer.h"

// Downloads the only element as a 0-d array, or raises `error`.
static PyObject *download_one(cw_py_array *self, PyObject *error) {
    size_t size = cw_py_array_size(self);
    if (size != 1)
        return PyErr_Format(
            error, "only an array with one element has a single value, and this has %zu", size);
    cw_view view = self->view;
    view.layout.ndim = 0;
    cw_py_array *element = cw_py_array_new(&view, self->dtype, false);
    PyObject *host = element ? cw_py_download_new((PyObject *)element, NULL, true) : NULL;
    Py_XDECREF(element);
    return host;
}

PyObject *cw_py_read_element(PyObject *self) {
    PyArrayObject *host = (PyArrayObject *)cw_py_download_new(self, NULL, true);
    // A record scalar is a view, and `a[0]["x"] = 1` must not vanish into this copy.
    if (host)
        PyArray_CLEARFLAGS(host, NPY_ARRAY_WRITEABLE);
    return host ? PyArray_Return(host) : NULL;
}

static PyObject *convert(cw_py_array *self, PyObject *error, const char *method) {
    PyObject *host = download_one(self, error);
    PyObject *value = host ? PyObject_CallMethod(host, method, NULL) : NULL;
    Py_XDECREF(host);
    return value;
}

PyObject *cw_py_array_item(cw_py_array *self, PyObject *Py_UNUSED(ignored)) {
    return convert(self, PyExc_ValueError, "item");
}

PyObject *cw_py_array_complex(cw_py_array *self, PyObject *Py_UNUSED(ignored)) {
    return convert(self, PyExc_TypeError, "__complex__");
}

static PyObject *to_int(PyObject *self) {
    return convert((cw_py_array *)self, PyExc_TypeError, "__int__");
}

static PyObject *to_float(PyObject *self) {
    return convert((cw_py_array *)self, PyExc_TypeError, "__float__");
}

static int to_bool(PyObject *self) {
    PyObject *host = download_one((cw_py_array *)self, PyExc_ValueError);
    int truth = host ? PyObject_IsTrue(host) : -1;
    Py_XDECREF(host);
    return truth;
}

static PyObject *refuse_one(PyObject *Py_UNUSED(operand)) {
    PyErr_SetString(PyExc_TypeError,
                    "cudawrap arrays have no arithmetic or comparisons. Compute on .get() with "
                    "NumPy, or on the GPU with CuPy: cupy.asarray(a) makes no copy.");
    return NULL;
}

static PyObject *refuse_two(PyObject *left, PyObject *Py_UNUSED(right)) {
    return refuse_one(left);
}

static PyObject *refuse_power(PyObject *base, PyObject *exponent, PyObject *Py_UNUSED(modulus)) {
    return refuse_two(base, exponent);
}

PyObject *cw_py_array_compare(PyObject *self, PyObject *other, int Py_UNUSED(operation)) {
    return refuse_two(self, other);
}

// In-place operators fall back on these.
PyNumberMethods cw_py_array_as_number = {
    .nb_bool = to_bool,
    .nb_int = to_int,
    .nb_float = to_float,
    .nb_negative = refuse_one,
    .nb_positive = refuse_one,
    .nb_absolute = refuse_one,
    .nb_invert = refuse_one,
    .nb_add = refuse_two,
    .nb_subtract = refuse_two,
    .nb_multiply = refuse_two,
    .nb_matrix_multiply = refuse_two,
    .nb_true_divide = refuse_two,
    .nb_floor_divide = refuse_two,
    .nb_remainder = refuse_two,
    .nb_divmod = refuse_two,
    .nb_lshift = refuse_two,
    .nb_rshift = refuse_two,
    .nb_and = refuse_two,
    .nb_or = refuse_two,
    .nb_xor = refuse_two,
    .nb_power = refuse_power,
};
