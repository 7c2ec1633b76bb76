#include "py/array/host_transfer.h"

#include "core/order/access_wait.h"
#include "py/array/small_download.h"
#include "py/base/conversion.h"
#include "py/base/host.h"
#include "py/device/recorder.h"
#include "py/device/scope.h"
#include "py/device/watch.h"

// Whether the host array is a view of this managed or pinned memory itself.
static bool shares_memory(const cw_py_array *self, PyArrayObject *host) {
    const cw_allocation *allocation = self->view.allocation;
    return allocation->memory != CW_MEMORY_DEVICE &&
           cw_span_conflicts(cw_layout_span(&self->view.layout, cw_view_address(&self->view), true),
                             cw_py_host_span(host, true));
}

CW_APART static int move_through_copy(cw_py_array *self, PyArrayObject *host,
                                      cw_direction direction, cw_stream *stream) {
    PyArrayObject *copy = (PyArrayObject *)PyArray_NewLikeArray(
        host, NPY_KEEPORDER, (PyArray_Descr *)Py_NewRef(self->dtype), 0);
    int status = !copy ||
                 CW_RUN(cw_access_wait(cw_allocation_whole(self->view.allocation, true))) ||
                 (direction == CW_UPLOAD && PyArray_CopyInto(copy, host)) ||
                 cw_py_move(&self->view, copy, direction, stream, NULL) ||
                 (direction != CW_UPLOAD && PyArray_CopyInto(host, copy));
    Py_XDECREF(copy);
    return status ? -1 : 0;
}

typedef struct {
    cw_direction direction;
    cw_stream *stream;
    cw_py_transfer *transfer; // NULL to block
} move_request;

static int move(PyObject *on_device, PyObject *on_host, void *state) {
    cw_py_array *self = (cw_py_array *)on_device;
    PyArrayObject *host = (PyArrayObject *)on_host;
    const move_request *task = state;
    if (shares_memory(self, host))
        return move_through_copy(self, host, task->direction, task->stream);
    bool is_upload = task->direction == CW_UPLOAD;
    PyArray_Descr *dtype = PyArray_DESCR(host);
    if (cw_py_conversion_exists(is_upload ? dtype : self->dtype, is_upload ? self->dtype : dtype))
        return cw_py_move_converting(self, host, task->direction, task->stream);
    return cw_py_move(&self->view, host, task->direction, task->stream, task->transfer);
}

int cw_py_array_upload(cw_py_array *self, PyArrayObject *host, cw_stream *stream) {
    return move((PyObject *)self, (PyObject *)host, &(move_request){CW_UPLOAD, stream, NULL});
}

PyObject *cw_py_move_operand(cw_py_operand self, PyArrayObject *host, cw_direction direction,
                             PyObject *given_stream, bool blocks) {
    // The download of a spilled array needs no stream, so the core would not notice.
    if (direction != CW_UPLOAD && cw_py_refuse_while_recording("a download"))
        return NULL;
    cw_py_stream *stream =
        cw_py_pick_stream_in(given_stream, cw_py_array_context(self.first), NULL);
    if (!stream)
        return NULL;
    PyObject *outcome = direction == CW_UPLOAD ? Py_None : (PyObject *)host;
    PyObject *result = blocks ? Py_NewRef(outcome)
                              : (PyObject *)cw_py_transfer_new(stream, (PyObject *)host, outcome);
    move_request task = {direction, stream->stream, blocks ? NULL : (cw_py_transfer *)result};
    bool has_waited = blocks && direction != CW_UPLOAD;
    if (result && (cw_py_for_leaves(self.object, (PyObject *)host, move, &task) ||
                   (has_waited && cw_py_after_wait(self.first->access.resource))))
        Py_CLEAR(result);
    Py_DECREF(stream);
    return result;
}

PyObject *cw_py_download_new(PyObject *object, PyObject *stream, bool blocks) {
    if (blocks && cw_py_is_small_download(object))
        return cw_py_download_small((cw_py_array *)object, stream);
    cw_py_operand self = cw_py_operand_of(object);
    PyArrayObject *host =
        cw_py_array_check_alive(self.first)
            ? NULL
            : cw_py_host_result(self.layout, self.dtype, cw_py_array_context(self.first));
    PyObject *result = host ? cw_py_move_operand(self, host, CW_DOWNLOAD, stream, blocks) : NULL;
    Py_XDECREF(host);
    return result;
}
