#include "py/arguments/span_shape.h"

typedef enum {
    FITS,
    READ_ONLY,
    PARTIAL_ELEMENTS,
    WRONG_RANK,
    WRONG_EXTENT,
    WRONG_ORDER,
    BAD_STRIDES,
    REPEATS,
    TOO_LARGE,
} outcome;

static void store_index(const cw_parameter_detail *span, char *slot, long long offset,
                        int64_t value) {
    if (offset < 0)
        return;
    if (span->index_size == 8)
        memcpy(slot + offset, &value, 8);
    else if (span->index_size == 4)
        memcpy(slot + offset, &value, 4);
    else
        memcpy(slot + offset, &value, (size_t)span->index_size);
}

static outcome store_extent(const cw_parameter_detail *span, int axis, int64_t extent, char *slot) {
    long long fixed = span->axes[axis].static_extent;
    if (fixed >= 0 && extent != fixed)
        return WRONG_EXTENT;
    store_index(span, slot, span->axes[axis].extent_offset, extent);
    return extent > span->largest_index ? TOO_LARGE : FITS;
}

static outcome store_flat(const cw_parameter_detail *span, const cw_layout *layout, size_t element,
                          char *slot) {
    if (!cw_layout_is_dense(layout, false))
        return WRONG_ORDER;
    size_t bytes = cw_layout_bytes(layout);
    return bytes % element ? PARTIAL_ELEMENTS
                           : store_extent(span, 0, (int64_t)(bytes / element), slot);
}

static outcome check_dense(const cw_parameter_detail *span, const cw_layout *layout) {
    int64_t step = (int64_t)layout->itemsize;
    for (int i = 0; i < layout->ndim; i++) {
        int axis = span->order == CW_SPAN_LEFT ? i : layout->ndim - 1 - i;
        if (layout->shape[axis] > 1 && layout->strides[axis] != step)
            return WRONG_ORDER;
        step *= layout->shape[axis];
    }
    return FITS;
}

static outcome store_strides(const cw_parameter_detail *span, const cw_layout *layout,
                             bool is_empty, char *slot) {
    int64_t element = (int64_t)layout->itemsize, furthest = 0;
    for (int i = 0; i < layout->ndim; i++) {
        int64_t step = layout->strides[i] / element;
        bool is_whole = step >= 0 && step * element == layout->strides[i];
        if (layout->shape[i] > 1 && !is_empty) {
            if (!is_whole)
                return BAD_STRIDES;
            furthest += (layout->shape[i] - 1) * step;
        } else if (!is_whole || !step || step > span->largest_index) {
            step = 1; // nothing is found by it, and an mdspan's strides are positive
        }
        store_index(span, slot, span->axes[i].stride_offset, step);
    }
    if (furthest >= span->largest_index)
        return TOO_LARGE;
    return !span->parts->readonly && !is_empty && cw_layout_may_repeat(layout) ? REPEATS : FITS;
}

// An element of several numbers may lie along the last axis.
static bool group_elements(cw_layout *layout, size_t element) {
    int last = --layout->ndim;
    int64_t number = (int64_t)layout->itemsize;
    layout->itemsize = element;
    return last >= 0 && layout->shape[last] * number == (int64_t)element &&
           layout->strides[last] == number;
}

static outcome store(const cw_parameter_detail *span, const cw_layout *given, bool writeable,
                     char *slot) {
    size_t element = span->parts->detail->length;
    if (!writeable && !span->parts->readonly)
        return READ_ONLY;
    if (span->order == CW_SPAN_FLAT)
        return store_flat(span, given, element, slot);
    cw_layout layout = *given;
    if (layout.itemsize != element && !group_elements(&layout, element))
        return PARTIAL_ELEMENTS;
    if (layout.ndim != span->rank)
        return WRONG_RANK;
    uint64_t count = 1;
    for (int i = 0; i < layout.ndim; i++) {
        outcome stored = store_extent(span, i, layout.shape[i], slot);
        if (stored != FITS)
            return stored;
        count *= (uint64_t)layout.shape[i];
    }
    if (count > (uint64_t)span->largest_index)
        return TOO_LARGE;
    if (span->order == CW_SPAN_STRIDE)
        return store_strides(span, &layout, count == 0, slot);
    return count ? check_dense(span, &layout) : FITS;
}

CW_APART CW_FLAT bool cw_span_shape_store(const cw_parameter *span, const cw_layout *layout,
                                          bool writeable, char *slot) {
    return store(span->detail, layout, writeable, slot) == FITS;
}

static void name_extents(const cw_parameter_detail *span, char *text, size_t size) {
    if (span->order == CW_SPAN_FLAT) {
        PyOS_snprintf(text, size, "an array of %lld elements", span->axes[0].static_extent);
        return;
    }
    PyOS_snprintf(text, size, "an array of shape (");
    for (int i = 0; i < span->rank; i++) {
        size_t used = strlen(text);
        const char *end = i + 1 < span->rank ? ", " : i ? ")" : ",)";
        if (span->axes[i].static_extent < 0)
            PyOS_snprintf(text + used, size - used, "any%s", end);
        else
            PyOS_snprintf(text + used, size - used, "%lld%s", span->axes[i].static_extent, end);
    }
}

// Says what the span takes, and gives the advice.
static const char *explain(const cw_parameter_detail *span, outcome fault, char *takes,
                           size_t size) {
    bool is_left = span->order == CW_SPAN_LEFT, is_flat = span->order == CW_SPAN_FLAT;
    switch (fault) {
    case READ_ONLY:
        PyOS_snprintf(takes, size, "an array that it may write");
        return "That is read-only: if the kernel only reads it, make the element type const.";
    case PARTIAL_ELEMENTS:
        PyOS_snprintf(takes, size, "whole elements of %zu bytes%s", span->parts->detail->length,
                      is_flat ? "" : ", each an item or a contiguous last axis");
        return "";
    case WRONG_RANK:
        PyOS_snprintf(takes, size, "an array of %d dimension%s", span->rank,
                      span->rank == 1 ? "" : "s");
        return "";
    case WRONG_EXTENT:
        name_extents(span, takes, size);
        return "";
    case WRONG_ORDER:
        PyOS_snprintf(takes, size, "%s-contiguous array", is_left ? "an F" : "a C");
        return is_left ? "Pass its .copy(order='F'), or use layout_stride."
                       : "Pass a contiguous copy, or use an mdspan with layout_stride.";
    case BAD_STRIDES:
        PyOS_snprintf(takes, size, "strides that are whole elements and not negative");
        return "Pass a contiguous copy.";
    case REPEATS:
        PyOS_snprintf(takes, size, "an array that it may write");
        return "Its elements overlap: pass a copy, or make the element type const.";
    default:
        PyOS_snprintf(takes, size, "extents and offsets that its index type holds, up to %lld",
                      span->largest_index);
        return "Give the extents a wider index type.";
    }
}

CW_COLD static int refuse(const cw_place *place, PyObject *value, const cw_layout *layout,
                          outcome fault) {
    char takes[256];
    const char *advice = explain(place->parameter->detail, fault, takes, sizeof takes);
    PyObject *error = fault == TOO_LARGE ? PyExc_OverflowError : PyExc_ValueError;
    if (fault == READ_ONLY || value == Py_None)
        return cw_place_refuse(place, error, takes, value, "%s", advice);
    PyObject *shape = PyArray_IntTupleFromIntp(layout->ndim, layout->shape);
    PyObject *strides = PyArray_IntTupleFromIntp(layout->ndim, layout->strides);
    if (shape && strides && fault >= WRONG_ORDER)
        cw_place_refuse(place, error, takes, value, "That has the shape %S and the strides %S. %s",
                        shape, strides, advice);
    else if (shape && strides)
        cw_place_refuse(place, error, takes, value, "That has the shape %S.", shape);
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return -1;
}

int cw_span_shape_pack(const cw_place *place, PyObject *value, const cw_layout *layout,
                       bool writeable) {
    outcome stored = store(place->parameter->detail, layout, writeable, place->slot);
    return stored == FITS ? 0 : refuse(place, value, layout, stored);
}

int cw_span_shape_pack_empty(const cw_place *place) {
    const cw_parameter_detail *span = place->parameter->detail;
    bool is_empty = false;
    memset(place->slot, 0, place->parameter->size);
    for (int i = 0; i < span->rank; i++) {
        is_empty |= span->axes[i].static_extent <= 0;
        store_index(span, place->slot, span->axes[i].stride_offset, 1);
    }
    return is_empty ? 0 : refuse(place, Py_None, NULL, span->rank ? WRONG_EXTENT : WRONG_RANK);
}
