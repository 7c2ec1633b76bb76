#include "py/launch/kernel.h"

// Each architecture's build has its own.
static int ask_for_check_plan(cw_py_kernel *self, cw_context *context, cw_loaded_function *loaded) {
    cw_check_plan *plan = &loaded->check_plan;
    PyObject *checks = NULL;
    Py_ssize_t slot_bytes = 0, limit_bytes = 0;
    loaded->checks = cw_py_call("cudawrap._check_plan", "plan_for", "(Oi)", self, context->ordinal);
    if (!loaded->checks || !PyArg_ParseTuple(loaded->checks, "Oy#y#", &checks, &plan->slots,
                                             &slot_bytes, &plan->limits, &limit_bytes))
        return -1;
    plan->slot_count = (size_t)slot_bytes / sizeof *plan->slots;
    plan->limit_count = (size_t)limit_bytes / sizeof *plan->limits;
    return 0;
}

static int find_function(cw_py_kernel *self, cw_module *module, cw_loaded_function *loaded) {
    const char *symbol = PyUnicode_AsUTF8(self->symbol);
    size_t count = self->signature.parameter_count;
    cw_slot *slots = symbol ? PyMem_Calloc(count + 1, sizeof *slots) : NULL;
    if (!slots)
        return symbol ? cw_py_check(CW_FAIL_NO_MEMORY()) : -1;
    for (size_t i = 0; i < count; i++)
        slots[i] =
            (cw_slot){self->signature.parameters[i].offset, self->signature.parameters[i].size};
    if (loaded->checks) // its added parameter does not lie with the others
        slots[count++] = (cw_slot){SIZE_MAX, cw_check_parameter_size(&loaded->check_plan)};
    int status = CW_RUN(cw_module_find_function(module, symbol, slots, count,
                                                self->has_unbounded_stack, &loaded->function));
    PyMem_Free(slots);
    return status;
}

CW_APART static cw_function *load(cw_py_kernel *self, cw_context *context) {
    cw_module *module = cw_py_library_load(self->library, context);
    cw_loaded_function *loaded = module ? PyMem_Calloc(1, sizeof *loaded) : NULL;
    if (!loaded)
        return module ? (cw_function *)PyErr_NoMemory() : NULL;
    if ((self->signature.is_checked && ask_for_check_plan(self, context, loaded)) ||
        find_function(self, module, loaded)) {
        Py_XDECREF(loaded->checks);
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
    int has_unbounded_stack = 0, checked = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O!UUO!|pp:Kernel",
                                     (char *[]){"library", "name", "symbol", "parameters",
                                                "unbounded_stack", "checked", NULL},
                                     &cw_py_library_type, &library, &name, &symbol, &PyTuple_Type,
                                     &records, &has_unbounded_stack, &checked))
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
    if (self && checked) {
        self->signature.is_checked = true;
        self->signature.may_be_plain = false;
    }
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
        Py_XDECREF(self->loaded->checks);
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
    .tp_basicsize = sizeof(cw_py_kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = kernel_new,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
};
