#include "py/array/device_write.h"

#include "core/transfer/copy.h"
#include "core/transfer/fill.h"
#include "core/transfer/local_copy.h"
#include "py/base/overlap.h"
#include "py/device/recorder.h"

static bool is_recorded(const cw_stream *stream) {
    return stream->wrapper && ((cw_py_stream *)stream->wrapper)->recorder;
}

static int record_copy(cw_py_array *dst, cw_py_array *src, cw_stream *stream) {
    return cw_py_record_only(stream->wrapper, "add_memcpy",
                             Py_BuildValue("{sOsO}", "dst", dst, "src", src));
}

static int record_copy_of_overlap(cw_py_array *dst, cw_py_array *src, cw_stream *stream) {
    cw_view view;
    int64_t strides[CW_MAX_DIMS];
    if (CW_RUN(cw_view_allocate_like(&view, strides, &dst->view.layout, stream)))
        return -1;
    cw_py_array *between = cw_py_array_new(&view, dst->dtype, true);
    CW_DO(cw_allocation_release(view.allocation));
    int status = !between || record_copy(between, src, stream) || record_copy(dst, between, stream);
    Py_XDECREF(between);
    return status ? -1 : 0;
}

int cw_py_copy_view(cw_py_array *dst, const cw_view *src, const cw_py_array *source,
                    cw_stream *stream) {
    if (!is_recorded(stream) || !source ||
        cw_py_array_context(dst) != src->allocation->resource.context ||
        cw_layout_bytes(&src->layout) == 0 || cw_view_is_same(&dst->view, src))
        return CW_RUN(cw_copy_view(&dst->view, src, stream));
    int shares = cw_py_views_share_bytes(&dst->view, src);
    cw_py_array *from =
        shares < 0 ? NULL : cw_py_array_derive(source, src, dst->dtype, source->writeable);
    int status = from ? (shares ? record_copy_of_overlap : record_copy)(dst, from, stream) : -1;
    Py_XDECREF(from);
    return status;
}

int cw_py_fill_view(cw_py_array *dst, void *item, cw_stream *stream) {
    const cw_layout *layout = &dst->view.layout;
    if (!is_recorded(stream) || layout->itemsize > CW_FILL_BYTES || cw_layout_bytes(layout) == 0)
        return CW_RUN(cw_fill_view(&dst->view, item, stream));
    PyObject *value = PyArray_Scalar(item, dst->dtype, NULL);
    return cw_py_record_only(stream->wrapper, "add_memset",
                             Py_BuildValue("{sOsN}", "dst", dst, "value", value));
}
