#include "py/fetch.h"

#include "core/bounce.h"
#include "core/transfer.h"
#include "py/capture.h"
#include "py/host.h"
#include "py/scope.h"

bool cw_py_can_fetch(PyObject *object) {
    const cw_py_array *self = (cw_py_array *)object;
    return cw_py_is_array(object) && self->c_contiguous &&
           cw_transfer_is_plain(self->view.allocation, self->span.end - self->span.begin);
}

// Makes the result while the bytes are on their way, since the wait is most of a small download.
static PyObject *fetch_into_new(const cw_py_array *self, cw_stream *stream) {
    cw_fetch fetch;
    if (CW_RUN(cw_fetch_start(&fetch, cw_py_array_access(self, false), stream)))
        return NULL;
    PyArrayObject *host = cw_py_host_result(&self->view.layout, self->dtype, stream->context);
    if (host && (cw_fetch_watch(&fetch) || CW_RUN(cw_fetch_wait(&fetch)) == 0))
        memcpy(PyArray_DATA(host), fetch.bytes, fetch.size);
    else
        Py_CLEAR(host);
    cw_fetch_end(&fetch);
    return (PyObject *)host;
}

PyObject *cw_py_fetch(const cw_py_array *self, PyObject *given_stream) {
    cw_py_stream *stream =
        cw_py_capture_refuse("a download")
            ? NULL
            : cw_py_pick_stream_in(given_stream, cw_py_array_context(self), NULL);
    PyObject *host = stream ? fetch_into_new(self, stream->stream) : NULL;
    Py_XDECREF(stream);
    return host;
}
