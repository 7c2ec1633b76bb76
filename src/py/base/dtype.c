#include "py/base/dtype.h"

static PyArray_Descr *to_native(PyArray_Descr *dtype) {
    if (PyDataType_HASFIELDS(dtype) || PyDataType_HASSUBARRAY(dtype) ||
        !PyArray_ISNBO(dtype->byteorder))
        return PyArray_DescrNewByteorder(dtype, NPY_NATIVE);
    return (PyArray_Descr *)Py_NewRef(dtype);
}

PyArray_Descr *cw_py_dtype_for_device(PyArray_Descr *dtype) {
    if (dtype->type_num == NPY_VSTRING)
        PyErr_SetString(PyExc_TypeError,
                        "variable-width strings can't go to the GPU: their text lies outside the "
                        "array. Convert them to a fixed width, such as .astype('U16').");
    else if (PyDataType_REFCHK(dtype))
        PyErr_Format(PyExc_TypeError,
                     "the dtype %S can't go to the GPU: it holds references to Python objects, "
                     "which only the host can follow",
                     dtype);
    else
        return to_native(dtype);
    return NULL;
}

int cw_py_dtype_matches(PyArray_Descr *device, PyArray_Descr *host) {
    if (device == host)
        return 1;
    if (PyDataType_REFCHK(host))
        return 0;
    PyArray_Descr *native = to_native(host);
    int matches = native ? PyArray_EquivTypes(device, native) : -1;
    Py_XDECREF(native);
    return matches;
}

int cw_py_dtype_swap_width(PyArray_Descr *dtype) {
    if (PyArray_ISNBO(dtype->byteorder))
        return 0;
    int size = (int)PyDataType_ELSIZE(dtype);
    return dtype->kind == 'U' ? 4 : dtype->kind == 'c' ? size / 2 : size;
}

PyArray_Descr *cw_py_dtype_opaque(size_t size) {
    PyArray_Descr *dtype = PyArray_DescrNewFromType(NPY_VOID);
    if (dtype)
        PyDataType_SET_ELSIZE(dtype, (npy_intp)size);
    return dtype;
}

static int visit_part(PyArray_Descr *dtype, cw_leaf *leaf, cw_leaf_visitor visit, void *state);

static int visit_subarray(const PyArray_ArrayDescr *subarray, cw_leaf *leaf, cw_leaf_visitor visit,
                          void *state) {
    int outer = leaf->ndim, axes = (int)PyTuple_GET_SIZE(subarray->shape);
    if (outer + axes > CW_MAX_DIMS) {
        PyErr_SetString(PyExc_ValueError, "the dtype's subarrays have too many dimensions");
        return -1;
    }
    int64_t stride = PyDataType_ELSIZE(subarray->base);
    for (int i = axes; i-- > 0;) {
        leaf->shape[outer + i] = PyLong_AsSsize_t(PyTuple_GET_ITEM(subarray->shape, i));
        leaf->strides[outer + i] = stride;
        stride *= leaf->shape[outer + i];
    }
    leaf->ndim += axes;
    int result = visit_part(subarray->base, leaf, visit, state);
    leaf->ndim = outer;
    return result;
}

static int visit_part(PyArray_Descr *dtype, cw_leaf *leaf, cw_leaf_visitor visit, void *state) {
    if (PyDataType_HASSUBARRAY(dtype))
        return visit_subarray(PyDataType_SUBARRAY(dtype), leaf, visit, state);
    if (!PyDataType_HASFIELDS(dtype)) {
        leaf->dtype = dtype;
        return visit(leaf, state);
    }
    PyObject *names = PyDataType_NAMES(dtype);
    size_t start = leaf->offset;
    int result = 0;
    for (Py_ssize_t i = 0; result == 0 && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *field = PyDict_GetItem(PyDataType_FIELDS(dtype), PyTuple_GET_ITEM(names, i));
        leaf->offset = start + PyLong_AsSize_t(PyTuple_GET_ITEM(field, 1));
        result = visit_part((PyArray_Descr *)PyTuple_GET_ITEM(field, 0), leaf, visit, state);
    }
    return result;
}

int cw_py_dtype_visit(PyArray_Descr *dtype, cw_leaf_visitor visit, void *state) {
    cw_leaf leaf;
    leaf.offset = 0;
    leaf.ndim = 0;
    return visit_part(dtype, &leaf, visit, state);
}

static int count_leaf(const cw_leaf *Py_UNUSED(leaf), void *count) {
    ++*(Py_ssize_t *)count;
    return 0;
}

Py_ssize_t cw_py_dtype_count_leaves(PyArray_Descr *dtype) {
    Py_ssize_t count = 0;
    return cw_py_dtype_visit(dtype, count_leaf, &count) ? -1 : count;
}

static int extend_covered(const cw_leaf *leaf, void *state) {
    size_t *covered = state;
    cw_layout layout = cw_py_leaf_own_layout(leaf);
    if (leaf->offset <= *covered && cw_layout_is_dense(&layout, false))
        *covered = CW_MAX(*covered, leaf->offset + cw_layout_bytes(&layout));
    return 0;
}

int cw_py_dtype_has_gaps(PyArray_Descr *dtype) {
    size_t covered = 0, size = (size_t)PyDataType_ELSIZE(dtype);
    // Fields may overlap, and come in any order.
    for (size_t before = SIZE_MAX; covered < size && covered != before;) {
        before = covered;
        if (cw_py_dtype_visit(dtype, extend_covered, &covered))
            return -1;
    }
    return covered < size;
}
