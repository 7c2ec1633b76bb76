#include "py/launch/kernel.h"

CW_APART static cw_function *load(cw_py_kernel *self, cw_context *context) {
    cw_module *module = cw_py_library_load(self->library, context);
    const char *symbol = module ? PyUnicode_AsUTF8(self->symbol) : NULL;
    if (!symbol)
        return NULL;
    cw_loaded_function *loaded = PyMem_Malloc(sizeof *loaded);
    cw_slot *slots = PyMem_Calloc(self->signature.parameter_count, sizeof *slots);
    for (size_t i = 0; slots && i < self->signature.parameter_count; i++)
        slots[i] =
            (cw_slot){self->signature.parameters[i].offset, self->signature.parameters[i].size};
    int status =
        loaded && slots
            ? CW_RUN(cw_module_find_function(module, symbol, slots, self->signature.parameter_count,
                                             self->has_unbounded_stack, &loaded->function))
            : cw_py_check(CW_FAIL_NO_MEMORY());
    PyMem_Free(slots);
    if (status) {
        PyMem_Free(loaded);
        return NULL;
    }
    loaded->next = self->loaded;
    self->loaded = loaded;
    return &loaded->function;
}

cw_function *cw_py_kernel_function(cw_py_kernel *self, cw_context *context) {
    for (cw_loaded_function *loaded = self->loaded; loaded; loaded = loaded->next)
        if (loaded->function.module->resource.context == context)
            return &loaded->function;
    return load(self, context);
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *library = NULL, *name = NULL, *symbol = NULL, *records = NULL;
    int has_unbounded_stack = 0;
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "O!UUO!|p:Kernel",
            (char *[]){"library", "name", "symbol", "parameters", "unbounded_stack", NULL},
            &cw_py_library_type, &library, &name, &symbol, &PyTuple_Type, &records,
            &has_unbounded_stack))
        return NULL;
    cw_py_kernel *self = (cw_py_kernel *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->library = (cw_py_library *)Py_NewRef(library);
    self->name = Py_NewRef(name);
    self->symbol = Py_NewRef(symbol);
    self->records = Py_NewRef(records);
    self->has_unbounded_stack = has_unbounded_stack;
    if (!(self->utf8_name = PyUnicode_AsUTF8(name)) ||
        cw_signature_init(&self->signature, (PyObject *)self, name, records))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(cw_py_kernel *self, visitproc visit, void *arg) {
    Py_VISIT(self->library);
    Py_VISIT(self->records);
    return 0;
}

static void dealloc(cw_py_kernel *self) {
    PyObject_GC_UnTrack(self);
    while (self->loaded) {
        cw_loaded_function *next = self->loaded->next;
        PyMem_Free(self->loaded);
        self->loaded = next;
    }
    cw_signature_clear(&self->signature);
    Py_DECREF(self->library);
    Py_DECREF(self->name);
    Py_DECREF(self->symbol);
    Py_DECREF(self->records);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject cw_py_kernel_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core.Kernel",
    .tp_doc = "Kernel(library, name, symbol, parameters, unbounded_stack=False)\n--\n\nThe base of "
              "cudawrap.Kernel.",
    .tp_basicsize = sizeof(cw_py_kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = kernel_new,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
};
