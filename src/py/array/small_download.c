#include "py/array/small_download.h"

#include "core/staging/small_transfer.h"
#include "core/transfer/transfer.h"
#include "py/base/host.h"
#include "py/device/recorder.h"
#include "py/device/scope.h"
#include "py/device/watch.h"

bool cw_py_is_small_download(PyObject *object) {
    const cw_py_array *self = (cw_py_array *)object;
    return cw_py_is_array(object) && self->c_contiguous &&
           cw_transfer_is_plain(self->view.allocation, cw_access_size(self->access));
}

// Makes the result while the bytes are on their way, since the wait is most of a small download.
static PyObject *download_into_new(const cw_py_array *self, cw_stream *stream) {
    cw_download download;
    if (CW_RUN(cw_download_start(&download, cw_py_array_access(self, false), stream)))
        return NULL;
    PyArrayObject *host = cw_py_host_result(&self->view.layout, self->dtype, stream->context);
    if (host && (cw_download_watch(&download) || CW_RUN(cw_download_wait(&download)) == 0))
        memcpy(PyArray_DATA(host), download.bytes, download.size);
    else
        Py_CLEAR(host);
    cw_download_end(&download);
    return (PyObject *)host;
}

PyObject *cw_py_download_small(const cw_py_array *self, PyObject *given_stream) {
    cw_py_stream *stream =
        cw_py_refuse_while_recording("a download")
            ? NULL
            : cw_py_pick_stream_in(given_stream, cw_py_array_context(self), NULL);
    PyObject *host = stream ? download_into_new(self, stream->stream) : NULL;
    Py_XDECREF(stream);
    if (host && cw_py_after_wait(self->access.resource))
        Py_CLEAR(host);
    return host;
}
