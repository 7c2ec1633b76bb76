#include "py/device/recorder.h"

#include "core/order/stream.h"

int cw_py_recorders;
static PyObject *innermost; // a context variable

int cw_py_recorder_init(void) {
    innermost = PyContextVar_New("cudawrap.capture", Py_None);
    return innermost ? 0 : -1;
}

PyObject *cw_py_recorder_get_innermost(void) {
    PyObject *found = NULL;
    return PyContextVar_Get(innermost, NULL, &found) ? NULL : found;
}

int cw_py_recorder_set_innermost(PyObject *recorder) {
    PyObject *token = PyContextVar_Set(innermost, recorder);
    Py_XDECREF(token);
    return token ? 0 : -1;
}

// Gives the one that is at work here as a new reference, or NULL.
static int find_current(cw_py_recorder **current) {
    PyObject *found = NULL;
    int status = cw_py_recorders ? PyContextVar_Get(innermost, NULL, &found) : 0;
    // A task that was started in a block may outlast it.
    if (found && (found == Py_None || !((cw_py_recorder *)found)->origin))
        Py_CLEAR(found);
    *current = (cw_py_recorder *)found;
    return status;
}

cw_py_stream *cw_py_recorder_redirect(cw_py_stream *stream) {
    cw_py_recorder *current = NULL;
    if (find_current(&current))
        Py_CLEAR(stream);
    else if (current)
        Py_SETREF(stream, current->redirect(current, stream));
    Py_XDECREF(current);
    return stream;
}

PyObject *cw_py_record(cw_py_stream *stream, const char *method, PyObject *params) {
    if (params && !stream->recorder)
        cw_py_check(cw_stream_fail_capture_ended());
    PyObject *node =
        params && stream->recorder ? stream->recorder->add(stream, method, params) : NULL;
    Py_XDECREF(params);
    return node;
}

int cw_py_record_only(cw_py_stream *stream, const char *method, PyObject *params) {
    PyObject *node = cw_py_record(stream, method, params);
    Py_XDECREF(node);
    return node ? 0 : -1;
}

int cw_py_refuse_while_recording(const char *what) {
    cw_py_recorder *current = NULL;
    int status = find_current(&current);
    if (current)
        status = cw_py_check(cw_stream_refuse_in_capture(what));
    Py_XDECREF(current);
    return status;
}
