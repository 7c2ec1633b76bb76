#include "py/array/mirror.h"

#include <structmember.h>

#include "py/array/allocate.h"
#include "py/array/exchange.h"
#include "py/array/views.h"
#include "py/base/host.h"

// Takes over both, and either may be NULL.
static PyObject *pair(PyObject *host, cw_py_array *array) {
    cw_py_mirror *self =
        host && array ? (cw_py_mirror *)PyType_GenericAlloc(&cw_py_mirror_type, 0) : NULL;
    if (self) {
        self->host = Py_NewRef(host);
        self->array = (cw_py_array *)Py_NewRef(array);
    }
    Py_XDECREF(host);
    Py_XDECREF(array);
    return (PyObject *)self;
}

static PyObject *mirror(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
    cw_py_request asked = {0};
    PyObject *host = NULL;
    int uploads = 1;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$pOO:mirror",
                                     (char *[]){"ndarray", "upload", "device", "stream", NULL},
                                     &host, &uploads, &asked.device, &asked.stream) ||
        cw_py_refuse_masked(host))
        return NULL;
    if (!PyArray_Check(host))
        return PyErr_Format(PyExc_TypeError,
                            "mirror() takes a NumPy array, which pull() can write to, not %s",
                            Py_TYPE(host)->tp_name);
    cw_layout like = cw_py_host_layout((PyArrayObject *)host);
    cw_py_stream *stream = NULL;
    cw_py_array *array = cw_py_array_create(&like, PyArray_DESCR((PyArrayObject *)host),
                                            CW_MEMORY_DEVICE, &asked, &stream);
    PyObject *outcome = array && uploads
                            ? cw_py_upload((PyObject *)array, host, (PyObject *)stream, true)
                            : Py_NewRef(Py_None);
    if (!outcome)
        Py_CLEAR(array);
    Py_XDECREF(outcome);
    Py_XDECREF(stream);
    return pair(Py_NewRef(host), array);
}

static PyObject *subscript(cw_py_mirror *self, PyObject *key) {
    bool ignored = false;
    PyObject *index = cw_py_view_index(self->array->dtype, key, &ignored);
    // A subclass, such as np.matrix, may index in its own way.
    PyObject *plain = index ? PyArray_View((PyArrayObject *)self->host, NULL, &PyArray_Type) : NULL;
    PyObject *host = plain ? PyObject_GetItem(plain, index) : NULL;
    PyObject *part = pair(host, host ? cw_py_array_select(self->array, index, &ignored) : NULL);
    Py_XDECREF(plain);
    Py_XDECREF(index);
    return part;
}

static PyObject *move(cw_py_mirror *self, PyObject *args, PyObject *kwargs, const char *format,
                      bool pushes, bool blocks) {
    PyObject *key = Py_Ellipsis, *stream = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, format, (char *[]){"index", "stream", NULL},
                                     &key, &stream) ||
        (!pushes && PyArray_FailUnlessWriteable((PyArrayObject *)self->host, "the mirror's host")))
        return NULL;
    cw_py_mirror *part =
        (cw_py_mirror *)(key == Py_Ellipsis ? Py_NewRef(self) : subscript(self, key));
    PyObject *result = part ? (pushes ? cw_py_upload : cw_py_download)((PyObject *)part->array,
                                                                       part->host, stream, blocks)
                            : NULL;
    Py_XDECREF(part);
    return result;
}

static PyObject *push(cw_py_mirror *self, PyObject *args, PyObject *kwargs) {
    return move(self, args, kwargs, "|O$O:push", true, true);
}

static PyObject *pull(cw_py_mirror *self, PyObject *args, PyObject *kwargs) {
    return move(self, args, kwargs, "|O$O:pull", false, true);
}

static PyObject *push_async(cw_py_mirror *self, PyObject *args, PyObject *kwargs) {
    return move(self, args, kwargs, "|O$O:push_async", true, false);
}

static PyObject *pull_async(cw_py_mirror *self, PyObject *args, PyObject *kwargs) {
    return move(self, args, kwargs, "|O$O:pull_async", false, false);
}

static PyObject *free_now(cw_py_mirror *self, PyObject *Py_UNUSED(ignored)) {
    return PyObject_CallMethod((PyObject *)self->array, "free", NULL);
}

// Without this, NumPy would wrap the mirror in an array of objects.
static PyObject *refuse_to_choose(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(args),
                                  PyObject *Py_UNUSED(kwargs)) {
    return PyErr_Format(PyExc_TypeError, "a Mirror is two arrays: use its .host or its .array");
}

static int traverse(cw_py_mirror *self, visitproc visit, void *arg) {
    Py_VISIT(self->host);
    return 0;
}

static PyObject *refuse_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(args),
                            PyObject *Py_UNUSED(kwargs)) {
    return PyErr_Format(PyExc_TypeError, "a Mirror is made by mirror(ndarray)");
}

static void dealloc(cw_py_mirror *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF(self->host);
    Py_DECREF(self->array);
    PyObject_GC_Del(self);
}

static PyObject *repr(cw_py_mirror *self) {
    return PyUnicode_FromFormat("<Mirror with %R>", self->array);
}

static PyMethodDef methods[] = {
    {"push", CW_METHOD(push), CW_KEYWORDS, NULL},
    {"pull", CW_METHOD(pull), CW_KEYWORDS, NULL},
    {"push_async", CW_METHOD(push_async), CW_KEYWORDS, NULL},
    {"pull_async", CW_METHOD(pull_async), CW_KEYWORDS, NULL},
    {"free", CW_METHOD(free_now), METH_NOARGS, NULL},
    {"__array__", CW_METHOD(refuse_to_choose), CW_KEYWORDS, NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"host", T_OBJECT, offsetof(cw_py_mirror, host), READONLY, NULL},
    {"array", T_OBJECT, offsetof(cw_py_mirror, array), READONLY, NULL},
    {NULL},
};

static PyMappingMethods mapping = {.mp_subscript = (binaryfunc)subscript};

PyTypeObject cw_py_mirror_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Mirror",
    .tp_basicsize = sizeof(cw_py_mirror),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_new = refuse_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
    .tp_as_mapping = &mapping,
    .tp_methods = methods,
    .tp_members = members,
};

PyMethodDef cw_py_mirror_functions[] = {
    {"mirror", CW_METHOD(mirror), CW_KEYWORDS, NULL},
    {NULL},
};
