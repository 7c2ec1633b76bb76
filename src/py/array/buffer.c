#include "py/array/buffer.h"

#include "core/memory/cpu_access.h"
#include "py/array/host_transfer.h"
#include "py/device/recorder.h"
#include "py/device/watch.h"

int cw_py_array_open_to_cpu(cw_py_array *self) {
    return cw_py_refuse_while_recording("the CPU's access to an array") ||
                   CW_RUN(cw_allocation_expose(self->view.allocation, CW_EXPOSE_TO_HOST)) ||
                   CW_RUN(cw_view_wait_for_cpu(&self->view, self->writeable)) ||
                   cw_py_after_wait(self->access.resource)
               ? -1
               : 0;
}

// A NumPy array over the same memory, which is not yet safe to touch.
static PyArrayObject *alias(cw_py_array *self) {
    const cw_view *view = &self->view;
    PyArrayObject *host = (PyArrayObject *)PyArray_NewFromDescr(
        &PyArray_Type, (PyArray_Descr *)Py_NewRef(self->dtype), view->layout.ndim,
        view->layout.shape, view->layout.strides, (void *)(uintptr_t)(cw_view_address(view)),
        self->writeable ? NPY_ARRAY_WRITEABLE : 0, NULL);
    if (host && PyArray_SetBaseObject(host, Py_NewRef(self)))
        Py_CLEAR(host);
    return host;
}

static int check_request(const cw_py_array *self, int flags) {
    bool is_c = self->c_contiguous, is_fortran = cw_layout_is_dense(&self->view.layout, true);
    const char *flaw = NULL;
    if (self->view.allocation->memory == CW_MEMORY_DEVICE)
        flaw = "the CPU can't address device memory. Allocate the array with memory=\"managed\" "
               "or \"pinned\", or download it with .get().";
    else if (flags & PyBUF_WRITABLE && !self->writeable)
        flaw = "a writable buffer was asked for, and this array is read-only";
    else if (!is_c && ((flags & PyBUF_STRIDES) != PyBUF_STRIDES ||
                       (flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS))
        flaw = "a C-contiguous buffer was asked for, and this array is not C-contiguous. Use its "
               ".copy().";
    else if (!is_fortran && (flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS)
        flaw = "a Fortran-contiguous buffer was asked for, and this array is not "
               "Fortran-contiguous. Use its .copy(\"F\").";
    else if (!is_c && !is_fortran && (flags & PyBUF_ANY_CONTIGUOUS) == PyBUF_ANY_CONTIGUOUS)
        flaw = "a contiguous buffer was asked for, and this array is not contiguous. Use its "
               ".copy().";
    if (flaw)
        PyErr_SetString(PyExc_BufferError, flaw);
    return flaw ? -1 : 0;
}

// np.asarray prefers the buffer, so a format that reads back as another dtype must be refused.
static int check_format(PyArrayObject *host) {
    PyArray_Descr *dtype = PyArray_DESCR(host);
    if (PyDataType_ISNUMBER(dtype))
        return 0;
    PyObject *buffer = PyMemoryView_FromObject((PyObject *)host);
    PyArrayObject *read = buffer ? (PyArrayObject *)PyArray_FROM_O(buffer) : NULL;
    bool survives = read && PyArray_EquivTypes(PyArray_DESCR(read), dtype);
    Py_XDECREF(read);
    Py_XDECREF(buffer);
    if (survives)
        return 0;
    PyErr_Clear();
    PyErr_Format(PyExc_BufferError,
                 "the buffer protocol has no format for the dtype %S. Use np.asarray(), or a "
                 ".view() with another dtype.",
                 dtype);
    return -1;
}

// NumPy fills in the view, from an alias that `internal` keeps.
static int get_buffer(cw_py_array *self, Py_buffer *view, int flags) {
    view->obj = NULL;
    if (cw_py_array_check_alive(self) || check_request(self, flags))
        return -1;
    PyArrayObject *host = alias(self);
    int status = !host || (flags & PyBUF_FORMAT && check_format(host)) ||
                 cw_py_array_open_to_cpu(self) || PyObject_GetBuffer((PyObject *)host, view, flags);
    Py_XDECREF(host);
    if (status)
        return -1;
    view->internal = view->obj;
    view->obj = Py_NewRef(self);
    return 0;
}

static void release_buffer(PyObject *Py_UNUSED(self), Py_buffer *view) {
    Py_DECREF((PyObject *)view->internal);
}

PyBufferProcs cw_py_array_as_buffer = {(getbufferproc)get_buffer, release_buffer};

static PyObject *download(cw_py_array *self, PyArray_Descr *dtype, bool writeable) {
    PyObject *copy = cw_py_download_new((PyObject *)self, NULL, true);
    if (copy && dtype)
        Py_SETREF(copy, PyArray_FromArray((PyArrayObject *)copy, (PyArray_Descr *)Py_NewRef(dtype),
                                          NPY_ARRAY_FORCECAST));
    if (copy && !writeable)
        PyArray_CLEARFLAGS((PyArrayObject *)copy, NPY_ARRAY_WRITEABLE);
    return copy;
}

PyObject *cw_py_array_to_numpy(cw_py_array *self, PyObject *args, PyObject *kwargs) {
    PyArray_Descr *dtype = NULL;
    PyObject *copy = NULL, *result = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&O:__array__",
                                     (char *[]){"dtype", "copy", NULL}, PyArray_DescrConverter2,
                                     &dtype, &copy))
        return NULL;
    int copies = cw_py_is_given(copy) ? PyObject_IsTrue(copy) : 0;
    bool on_device = self->view.allocation->memory == CW_MEMORY_DEVICE;
    bool converts = dtype && !PyArray_EquivTypes(dtype, self->dtype);
    if (copies < 0 || cw_py_array_check_alive(self))
        result = NULL;
    else if (!copies && !on_device && !converts)
        result = cw_py_array_open_to_cpu(self) ? NULL : (PyObject *)alias(self);
    else if (copies || !cw_py_is_given(copy))
        // A write to a copy that no one asked for would be lost unnoticed.
        result = download(self, dtype, copies || !on_device);
    else
        PyErr_SetString(PyExc_ValueError,
                        on_device ? "the CPU can't address device memory, and copy=False forbids a "
                                    "download. Allocate the array with memory=\"managed\", or use "
                                    ".get()."
                                  : "another dtype takes a copy, which copy=False forbids");
    Py_XDECREF(dtype);
    return result;
}
