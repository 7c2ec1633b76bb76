#include "py/base/overlap.h"

#include "py/base/dtype.h"

int cw_py_hosts_share_bytes(PyObject *a, PyObject *b) {
    PyObject *shares = cw_py_call("numpy", "shares_memory", "(OO)", a, b);
    int truth = shares ? PyObject_IsTrue(shares) : -1;
    Py_XDECREF(shares);
    return truth;
}

// Stands for the view's bytes, and is never read.
static PyObject *outline(const cw_view *view, size_t start) {
    PyArray_Descr *dtype = cw_py_dtype_opaque(view->layout.itemsize);
    if (!dtype)
        return NULL;
    return PyArray_NewFromDescr(&PyArray_Type, dtype, view->layout.ndim, view->layout.shape,
                                view->layout.strides, (void *)start, 0, NULL);
}

// Pool memory may move, but only overlaps itself, so its record's address will do.
static size_t start_of(const cw_view *view, const cw_view *other) {
    const cw_allocation *allocation = view->allocation;
    if (!allocation)
        return view->offset;
    return (allocation == other->allocation ? (uintptr_t)allocation
                                            : allocation->resource.address) +
           view->offset;
}

static bool is_pooled(const cw_view *view) {
    return view->allocation && view->allocation->is_pooled;
}

int cw_py_views_share_bytes(const cw_view *a, const cw_view *b) {
    if (a->allocation != b->allocation && (is_pooled(a) || is_pooled(b)))
        return 0;
    size_t a_start = start_of(a, b), b_start = start_of(b, a);
    if (!cw_span_conflicts(cw_layout_span(&a->layout, a_start, true),
                           cw_layout_span(&b->layout, b_start, true)))
        return 0;
    PyObject *first = outline(a, a_start), *second = first ? outline(b, b_start) : NULL;
    int truth = second ? cw_py_hosts_share_bytes(first, second) : -1;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return truth;
}
