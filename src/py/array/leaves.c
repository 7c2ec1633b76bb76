#include "py/array/leaves.h"

#include "py/base/host.h"

int cw_py_leaf_layout(cw_layout *layout, const cw_leaf *leaf, int64_t shape[CW_MAX_DIMS],
                      int64_t strides[CW_MAX_DIMS]) {
    int ndim = layout->ndim + leaf->ndim;
    if (ndim > CW_MAX_DIMS) {
        PyErr_SetString(PyExc_ValueError, "the array and its subarrays have too many dimensions");
        return -1;
    }
    for (int i = 0; i < ndim; i++) {
        int inner = i - layout->ndim;
        shape[i] = inner < 0 ? layout->shape[i] : leaf->shape[inner];
        strides[i] = inner < 0 ? layout->strides[i] : leaf->strides[inner];
    }
    *layout = (cw_layout){ndim, shape, strides, (size_t)PyDataType_ELSIZE(leaf->dtype)};
    return 0;
}

cw_py_array *cw_py_leaf_view(const cw_py_array *records, const cw_leaf *leaf) {
    int64_t shape[CW_MAX_DIMS], strides[CW_MAX_DIMS];
    cw_view view = records->view;
    view.offset += leaf->offset;
    if (cw_py_leaf_layout(&view.layout, leaf, shape, strides))
        return NULL;
    return cw_py_array_derive(records, &view, leaf->dtype, records->writeable);
}

// It does not keep the records alive.
static PyObject *host_leaf_view(PyArrayObject *records, const cw_leaf *leaf) {
    int64_t shape[CW_MAX_DIMS], strides[CW_MAX_DIMS];
    cw_layout layout = cw_py_host_layout(records);
    if (cw_py_leaf_layout(&layout, leaf, shape, strides))
        return NULL;
    return PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(leaf->dtype), layout.ndim,
                                shape, strides, PyArray_BYTES(records) + leaf->offset,
                                PyArray_FLAGS(records) & NPY_ARRAY_WRITEABLE, NULL);
}

typedef struct {
    PyObject *records, *leaves;
} splitting;

static int append_leaf(const cw_leaf *leaf, void *state) {
    splitting *task = state;
    return cw_py_append(&task->leaves,
                        cw_py_is_array(task->records)
                            ? (PyObject *)cw_py_leaf_view((cw_py_array *)task->records, leaf)
                            : host_leaf_view((PyArrayObject *)task->records, leaf));
}

// A list or a tuple.
static PyObject *split(PyObject *records) {
    if (cw_py_is_columns(records)) {
        const cw_py_columns *columns = (cw_py_columns *)records;
        return cw_py_columns_check_alive(columns) ? NULL : Py_NewRef(columns->leaves);
    }
    splitting task = {records, NULL};
    PyArray_Descr *dtype = cw_py_is_array(records) ? ((cw_py_array *)records)->dtype
                                                   : PyArray_DESCR((PyArrayObject *)records);
    if (cw_py_dtype_visit(dtype, append_leaf, &task))
        Py_CLEAR(task.leaves);
    return task.leaves;
}

int cw_py_for_leaves(PyObject *a, PyObject *b, cw_py_pair_action action, void *state) {
    if (!cw_py_is_columns(a) && !cw_py_is_columns(b))
        return action(a, b, state);
    PyObject *of_a = split(a), *of_b = of_a ? split(b) : NULL;
    int status = of_b ? 0 : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PySequence_Fast_GET_SIZE(of_a); i++)
        status =
            action(PySequence_Fast_GET_ITEM(of_a, i), PySequence_Fast_GET_ITEM(of_b, i), state);
    Py_XDECREF(of_a);
    Py_XDECREF(of_b);
    return status;
}
