#include "py/interop/cuda_interface.h"

#include "core/interop/foreign_sync.h"
#include "py/base/ctypes.h"

#define NEWEST_VERSION 3

static int export(const cw_py_array *self) {
    // The stream that is named must live as long as the array, and only this one is sure to.
    return cw_allocation_expose(self->view.allocation, CW_EXPOSE_TO_GPU)
               ? -1
               : cw_foreign_order_handle(cw_py_array_access(self, self->writeable),
                                         CU_STREAM_LEGACY);
}

// NumPy spells the dtype, in its own interface of the same form.
static PyObject *describe_dtype(PyArray_Descr *dtype) {
    if (dtype->type_num >= NPY_USERDEF)
        return Py_BuildValue("{sN}", "typestr",
                             PyUnicode_FromFormat("|V%zd", PyDataType_ELSIZE(dtype)));
    PyObject *sample = PyArray_Empty(1, (npy_intp[]){0}, (PyArray_Descr *)Py_NewRef(dtype), 0);
    PyObject *interface = sample ? PyObject_GetAttrString(sample, "__array_interface__") : NULL;
    Py_XDECREF(sample);
    return interface;
}

PyObject *cw_py_array_cuda_interface(cw_py_array *self, void *Py_UNUSED(closure)) {
    const cw_view *view = &self->view;
    if (CW_RUN(export(self)))
        return NULL;
    CUdeviceptr address = cw_py_array_size(self) ? cw_view_address(view) : 0;
    PyObject *interface = describe_dtype(self->dtype);
    PyObject *rest =
        interface ? Py_BuildValue("{sNsNs(KO)sisi}", "shape", cw_py_array_shape(self), "strides",
                                  self->c_contiguous ? Py_NewRef(Py_None)
                                                     : PyArray_IntTupleFromIntp(
                                                           view->layout.ndim, view->layout.strides),
                                  "data", address, self->writeable ? Py_False : Py_True, "stream",
                                  (int)(uintptr_t)CU_STREAM_LEGACY, "version", NEWEST_VERSION)
                  : NULL;
    if (!rest || PyDict_Update(interface, rest))
        Py_CLEAR(interface);
    Py_XDECREF(rest);
    return interface;
}

static int refuse(PyObject *error, const char *flaw) {
    PyErr_Format(error, "this __cuda_array_interface__ %s", flaw);
    return -1;
}

static int parse_dtype(PyObject *typestr, PyObject *descr, PyArray_Descr **dtype) {
    if (!PyArray_DescrConverter(typestr, dtype))
        return -1;
    if ((*dtype)->type_num != NPY_VOID || !cw_py_is_given(descr))
        return 0;
    // Unlike np.dtype, this takes fields without a name as padding.
    PyObject *record = cw_py_call("numpy.lib.format", "descr_to_dtype", "(O)", descr);
    PyArray_Descr *fields = (PyArray_Descr *)record;
    if (record && PyDataType_ELSIZE(fields) != PyDataType_ELSIZE(*dtype))
        refuse(PyExc_ValueError, "has a descr and a typestr of different sizes");
    else if (record && PyDataType_HASFIELDS(fields) && PyTuple_GET_SIZE(PyDataType_NAMES(fields)))
        Py_SETREF(*dtype, (PyArray_Descr *)Py_NewRef(record));
    Py_XDECREF(record);
    if (PyErr_Occurred())
        Py_CLEAR(*dtype);
    return *dtype ? 0 : -1;
}

static int parse_data(PyObject *data, cw_py_foreign *foreign) {
    PyObject *pointer = NULL;
    int read_only = 0;
    if (!PyTuple_Check(data) || !PyArg_ParseTuple(data, "Op", &pointer, &read_only))
        return refuse(PyExc_TypeError, "has data that is not (address, read_only)");
    foreign->writeable = !read_only;
    foreign->address = 0;
    return pointer == Py_None ? 0 : cw_py_parse_address(pointer, &foreign->address);
}

static int parse_stream(PyObject *number, CUstream *stream) {
    *stream = NULL;
    if (!cw_py_is_given(number))
        return 0;
    long long handle = PyLong_Check(number) ? PyLong_AsLongLong(number) : -1;
    if (handle == 0)
        return refuse(PyExc_ValueError, "names stream 0, which is forbidden: 1 is the legacy "
                                        "default stream, and 2 the per-thread one");
    if (!cw_stream_handle_is_plausible(handle))
        return refuse(PyExc_ValueError, "has a stream that is not the handle of a CUDA stream");
    *stream = (CUstream)(uintptr_t)handle;
    return 0;
}

static int parse_private(PyObject *interface, cw_py_foreign *foreign, CUstream *stream) {
    PyObject *shape = PyDict_GetItemString(interface, "shape");
    PyObject *typestr = PyDict_GetItemString(interface, "typestr");
    PyObject *data = PyDict_GetItemString(interface, "data");
    PyObject *version = PyDict_GetItemString(interface, "version");
    if (!cw_py_is_given(shape) || !cw_py_is_given(typestr) || !data)
        return refuse(PyExc_ValueError, "lacks one of shape, typestr and data");
    if (version && PyLong_Check(version) && PyNumber_AsSsize_t(version, NULL) > NEWEST_VERSION)
        return refuse(PyExc_ValueError, "has a version above 3, the newest that cudawrap reads");
    if (cw_py_is_given(PyDict_GetItemString(interface, "mask")))
        return refuse(PyExc_ValueError, "has a mask, which would be lost");
    return parse_data(data, foreign) ||
                   cw_py_foreign_parse_layout(foreign, shape,
                                              PyDict_GetItemString(interface, "strides")) ||
                   parse_stream(PyDict_GetItemString(interface, "stream"), stream) ||
                   parse_dtype(typestr, PyDict_GetItemString(interface, "descr"), &foreign->dtype)
               ? -1
               : 0;
}

int cw_py_cuda_interface_parse(PyObject *interface, cw_py_foreign *foreign, CUstream *stream) {
    if (!PyDict_Check(interface))
        return refuse(PyExc_TypeError, "is not a dict");
    // Reading a value can run the exporter's code, which must not free the others.
    PyObject *copy = PyDict_Copy(interface);
    int status = copy ? parse_private(copy, foreign, stream) : -1;
    Py_XDECREF(copy);
    return status;
}
