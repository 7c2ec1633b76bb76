#include "py/array/memory.h"

#include "core/base/cleanup.h"
#include "core/casts/casts.h"
#include "core/memory/memory.h"
#include "core/memory/pool.h"
#include "core/staging/settings.h"
#include "core/staging/small_transfer.h"
#include "py/device/scope.h"

static PyObject *stats(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    cw_py_stream *current = cw_py_pick_stream(NULL, NULL);
    cw_pool_stats found;
    int status = current ? CW_RUN(cw_pool_read_stats(current->stream->context, &found)) : -1;
    Py_XDECREF(current);
    return status ? NULL
                  : Py_BuildValue("(nnnn)", (Py_ssize_t)found.in_use, (Py_ssize_t)found.cached,
                                  (Py_ssize_t)found.spilled, (Py_ssize_t)found.peak);
}

static PyObject *trim(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    cw_py_stream *current = cw_py_pick_stream(NULL, NULL);
    int status = current ? CW_RUN(cw_memory_trim(current->stream->context)) : -1;
    Py_XDECREF(current);
    return cw_py_none_unless(status);
}

static PyObject *set_limit(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bytes = NULL;
    int for_spills = 0;
    if (!PyArg_ParseTuple(args, "Op", &bytes, &for_spills))
        return NULL;
    bool is_integer = PyIndex_Check(bytes) && !PyBool_Check(bytes);
    Py_ssize_t number = bytes == Py_None ? 0 : is_integer ? PyNumber_AsSsize_t(bytes, NULL) : -1;
    if (number < 0)
        return PyErr_Occurred()
                   ? NULL
                   : PyErr_Format(is_integer ? PyExc_ValueError : PyExc_TypeError,
                                  "a limit is a whole number of bytes or None, not %R", bytes);
    size_t limit = bytes == Py_None ? CW_DEFAULT_LIMIT : (size_t)number;
    cw_py_stream *current = cw_py_pick_stream(NULL, NULL);
    int status =
        current ? CW_RUN(cw_memory_set_limit(current->stream->context, limit, for_spills)) : -1;
    Py_XDECREF(current);
    return cw_py_none_unless(status);
}

static PyObject *tune_transfers(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
    Py_ssize_t small = 0, chunk = 0;
    int threads = 0, streams = 0, portable = 0;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "|$nniip",
            (char *[]){"small_bytes", "chunk_bytes", "threads", "streams", "portable", NULL},
            &small, &chunk, &threads, &streams, &portable))
        return NULL;
    if ((size_t)small > CW_SMALL_TRANSFER || (size_t)chunk > CW_LARGEST_CHUNK || chunk % 16 ||
        threads < 0)
        return PyErr_Format(PyExc_ValueError, "the transfer pipeline can't be tuned that way");
    cw_staging_tuning.small_bytes = (size_t)small;
    cw_staging_tuning.chunk_bytes = (size_t)chunk;
    cw_staging_tuning.threads = threads;
    cw_staging_tuning.streams = streams;
    cw_casts_set_portable(portable);
    Py_RETURN_NONE;
}

static PyObject *copy_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    int limit = cw_py_check(cw_staging_thread_limit());
    return limit < 0 ? NULL : PyLong_FromLong(limit);
}

static PyObject *wait_for_cleanup(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return cw_py_none_unless(CW_RUN(cw_cleanup_wait()));
}

PyMethodDef cw_py_memory_functions[] = {
    {"_memory_stats", stats, METH_NOARGS, NULL},
    {"_memory_trim", trim, METH_NOARGS, NULL},
    {"_memory_set_limit", set_limit, METH_VARARGS, NULL},
    {"_tune_transfers", CW_METHOD(tune_transfers), CW_KEYWORDS, NULL},
    {"_copy_threads", copy_threads, METH_NOARGS, NULL},
    {"_wait_for_cleanup", wait_for_cleanup, METH_NOARGS, NULL},
    {NULL},
};
