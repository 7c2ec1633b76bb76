#include "py/launch/library.h"

#include "core/memory/variable.h"
#include "py/array/array.h"
#include "py/base/dtype.h"
#include "py/device/device.h"
#include "py/device/scope.h"

static cw_module *find_loaded(const cw_py_library *self, const cw_context *context) {
    for (size_t i = 0; i < self->module_count; i++)
        if (self->modules[i]->resource.context == context)
            return self->modules[i];
    return NULL;
}

static cw_module *load(cw_py_library *self, cw_context *context) {
    PyObject *device = cw_py_device_at(context->ordinal);
    PyObject *capability = device ? PyObject_GetAttrString(device, "compute_capability") : NULL;
    PyObject *cubin = capability ? PyObject_CallOneArg(self->cubin_for, capability) : NULL;
    const char *image = cubin ? PyBytes_AsString(cubin) : NULL;
    cw_module *module =
        image ? CW_WITHOUT_GIL(cw_module_load(context, image, (size_t)PyBytes_GET_SIZE(cubin)))
              : NULL;
    if (!module)
        cw_py_raise();
    Py_XDECREF(cubin);
    Py_XDECREF(capability);
    Py_XDECREF(device);
    return module;
}

cw_module *cw_py_library_load(cw_py_library *self, cw_context *context) {
    cw_module *module = find_loaded(self, context);
    if (module || !(module = load(self, context)))
        return module;
    // Another thread may have loaded it meanwhile, and all must share one set of globals.
    cw_module *first = find_loaded(self, context), **modules = NULL;
    if (!first)
        modules = (cw_module **)PyMem_Realloc((void *)self->modules,
                                              (self->module_count + 1) * sizeof(cw_module *));
    if (!modules) {
        CW_DO(cw_resource_release(&module->resource));
        return first ? first : (cw_module *)PyErr_NoMemory();
    }
    self->modules = modules;
    return modules[self->module_count++] = module;
}

static PyObject *library_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *cubin_for = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O:Library", (char *[]){"cubin_for", NULL},
                                     &cubin_for))
        return NULL;
    cw_py_library *self = (cw_py_library *)type->tp_alloc(type, 0);
    if (self)
        self->cubin_for = Py_NewRef(cubin_for);
    return (PyObject *)self;
}

static int traverse(cw_py_library *self, visitproc visit, void *arg) {
    Py_VISIT(self->cubin_for);
    return 0;
}

static void dealloc(cw_py_library *self) {
    PyObject_GC_UnTrack(self);
    for (size_t i = 0; i < self->module_count; i++)
        CW_DO(cw_resource_release(&self->modules[i]->resource));
    PyMem_Free((void *)self->modules);
    Py_DECREF(self->cubin_for);
    PyObject_GC_Del(self);
}

static PyObject *view_variable(cw_allocation *variable, const char *symbol, PyArray_Descr *dtype) {
    size_t size = variable->size;
    // A subarray dtype gives the variable its further axes.
    PyArrayObject *item =
        (PyArrayObject *)PyArray_Empty(1, (npy_intp[]){1}, (PyArray_Descr *)Py_NewRef(dtype), 0);
    if (!item)
        return NULL;
    size_t row = (size_t)PyArray_NBYTES(item);
    PyObject *array = NULL;
    if (row == 0 || size % row) {
        PyErr_Format(PyExc_ValueError, "%s has %zu bytes, which is no whole number of %S", symbol,
                     size, dtype);
    } else {
        int64_t shape[CW_MAX_DIMS];
        memcpy(shape, PyArray_DIMS(item), (size_t)PyArray_NDIM(item) * sizeof *shape);
        shape[0] = (int64_t)(size / row);
        cw_view view = {
            variable,
            0,
            {PyArray_NDIM(item), shape, PyArray_STRIDES(item), (size_t)PyArray_ITEMSIZE(item)}};
        array = (PyObject *)cw_py_array_new(&view, PyArray_DESCR(item), true);
    }
    Py_DECREF(item);
    return array;
}

static PyObject *get_global(cw_py_library *self, PyObject *args) {
    const char *symbol = NULL;
    PyArray_Descr *asked = NULL;
    if (!PyArg_ParseTuple(args, "sO&:get_global", &symbol, PyArray_DescrConverter, &asked))
        return NULL;
    PyArray_Descr *dtype = cw_py_dtype_for_device(asked);
    cw_py_stream *current = dtype ? cw_py_pick_stream(NULL, NULL) : NULL;
    cw_module *module = current ? cw_py_library_load(self, current->stream->context) : NULL;
    cw_allocation *variable = module ? CW_WITHOUT_GIL(cw_variable_find(module, symbol)) : NULL;
    PyObject *array = variable ? view_variable(variable, symbol, dtype) : cw_py_raise();
    CW_DO(cw_allocation_release(variable));
    Py_XDECREF(current);
    Py_XDECREF(dtype);
    Py_DECREF(asked);
    return array;
}

static PyMethodDef methods[] = {
    {"get_global", CW_METHOD(get_global), METH_VARARGS, NULL},
    {NULL},
};

PyTypeObject cw_py_library_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core.Library",
    .tp_basicsize = sizeof(cw_py_library),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = library_new,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
};
