#include "py/launch/kernel.h"

#include <structmember.h>

#include "core/launch/launch.h"
#include "py/device/scope.h"
#include "py/launch/launch.h"

#define WIDEST_ALIGNMENT 16

CW_APART static cw_function *load(cw_py_kernel *self, cw_context *context) {
    cw_allocation *module = cw_py_library_load(self->library, context);
    const char *symbol = module ? PyUnicode_AsUTF8(self->symbol) : NULL;
    if (!symbol)
        return NULL;
    cw_loaded_function *loaded = PyMem_Malloc(sizeof *loaded);
    cw_slot *slots = PyMem_Calloc(self->parameter_count, sizeof *slots);
    for (size_t i = 0; slots && i < self->parameter_count; i++)
        slots[i] = (cw_slot){self->parameters[i].offset, self->parameters[i].size};
    int status = loaded && slots
                     ? CW_RUN(cw_module_find_function(module, symbol, slots, self->parameter_count,
                                                      &loaded->function))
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
        if (loaded->function.module->context == context)
            return &loaded->function;
    return load(self, context);
}

int cw_py_kernel_refuse_count(const cw_py_kernel *self, size_t given) {
    size_t count = self->parameter_count;
    if (given < count)
        PyErr_Format(PyExc_TypeError, "%U is missing: the kernel takes %zu argument%s, but got %zu",
                     self->parameters[given].label, count, count == 1 ? "" : "s", given);
    else
        PyErr_Format(PyExc_TypeError, "%U takes %zu argument%s, but got %zu. It is %R", self->name,
                     count, count == 1 ? "" : "s", given, self);
    return -1;
}

static int read_parameters(cw_py_kernel *self) {
    Py_ssize_t count = PyTuple_GET_SIZE(self->records);
    self->parameters = PyMem_Calloc((size_t)count, sizeof(cw_parameter));
    if (!self->parameters)
        return cw_py_check(CW_FAIL_NO_MEMORY());
    for (Py_ssize_t i = 0; i < count; i++) {
        cw_parameter *parameter = &self->parameters[i];
        if (cw_parameter_init(parameter, PyTuple_GET_ITEM(self->records, i), self->name, i))
            return -1;
        self->parameter_count++;
        // The kernel's own layout, unless a struct is aligned otherwise than its size suggests.
        size_t alignment = (size_t)1 << __builtin_ctzll(parameter->size | WIDEST_ALIGNMENT);
        parameter->offset = self->packed_size + (-self->packed_size & (alignment - 1));
        self->packed_size = parameter->offset + parameter->size;
    }
    self->packed_size += -self->packed_size & (WIDEST_ALIGNMENT - 1);
    return 0;
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    PyObject *library = NULL, *name = NULL, *symbol = NULL, *records = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O!UUO!:Kernel",
                                     (char *[]){"library", "name", "symbol", "parameters", NULL},
                                     &cw_py_library_type, &library, &name, &symbol, &PyTuple_Type,
                                     &records))
        return NULL;
    cw_py_kernel *self = (cw_py_kernel *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->library = (cw_py_library *)Py_NewRef(library);
    self->name = Py_NewRef(name);
    self->symbol = Py_NewRef(symbol);
    self->records = Py_NewRef(records);
    if (!(self->utf8_name = PyUnicode_AsUTF8(name)) || read_parameters(self))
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
    for (size_t i = 0; i < self->parameter_count; i++)
        Py_DECREF(self->parameters[i].label);
    PyMem_Free(self->parameters);
    Py_DECREF(self->library);
    Py_DECREF(self->name);
    Py_DECREF(self->symbol);
    Py_DECREF(self->records);
    Py_TYPE(self)->tp_free(self);
}

static cw_function *current_function(cw_py_kernel *self) {
    cw_py_stream *current = cw_py_pick_stream(NULL, NULL);
    cw_function *function = current ? cw_py_kernel_function(self, current->stream->context) : NULL;
    Py_XDECREF(current);
    return function;
}

static PyObject *get_attributes(cw_py_kernel *self, void *Py_UNUSED(closure)) {
    static const CUfunction_attribute attributes[] = {
        CU_FUNC_ATTRIBUTE_NUM_REGS,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        CU_FUNC_ATTRIBUTE_PTX_VERSION,
        CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    };
    int values[Py_ARRAY_LENGTH(attributes)];
    cw_function *function = current_function(self);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(attributes); i++)
        if (!function || CW_RUN(cw_function_attribute(function, attributes[i], &values[i])))
            return NULL;
    return cw_py_call("cudawrap._records", "KernelAttributes", "(iiiiiii)", values[0], values[1],
                      values[2], values[3], values[4], values[5], values[6]);
}

static PyObject *occupancy(cw_py_kernel *self, PyObject *args, PyObject *kwargs) {
    PyObject *sides = NULL, *bytes = NULL;
    unsigned block[3], shared = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O:occupancy",
                                     (char *[]){"block", "shared", NULL}, &sides, &bytes) ||
        cw_py_parse_sides(sides, "block", block) || cw_py_parse_shared(bytes, &shared))
        return NULL;
    unsigned threads = (unsigned)CW_MIN((double)block[0] * block[1] * block[2], INT_MAX);
    cw_function *function = current_function(self);
    int blocks = function ? CW_RUN(cw_function_occupancy(function, threads, shared)) : -1;
    return blocks < 0 ? NULL : PyLong_FromLong(blocks);
}

static PyObject *refuse_call(cw_py_kernel *self, PyObject *Py_UNUSED(args),
                             PyObject *Py_UNUSED(kwargs)) {
    return PyErr_Format(PyExc_TypeError,
                        "a kernel needs a size to be launched with: call %U[grid, block](...) or "
                        "%U.forall(n)(...)",
                        self->name, self->name);
}

static PyMethodDef methods[] = {
    {"configure", CW_METHOD(cw_py_kernel_configure), CW_KEYWORDS,
     "configure($self, /, grid, block, *, shared=0, stream=None, cluster=None, "
     "cooperative=False)\n--\n\n"
     "A reusable Launch. grid, block and cluster are each an integer or up to three; grid and\n"
     "cluster count blocks. shared is the bytes of dynamic shared memory."},
    {"forall", CW_METHOD(cw_py_kernel_forall), CW_KEYWORDS,
     "forall($self, /, n, *, block=None, shared=0, stream=None)\n--\n\n"
     "A Launch with at least n, or (x, y, z), threads, in blocks sized by occupancy.\n"
     "It rounds up to whole blocks, so the kernel must check its index."},
    {"occupancy", CW_METHOD(occupancy), CW_KEYWORDS,
     "occupancy($self, /, block, shared=0)\n--\n\n"
     "How many such blocks one multiprocessor of the current device can run at once."},
    {NULL},
};

static PyGetSetDef properties[] = {
    {"attributes", (getter)get_attributes, NULL,
     "A frozen record of its registers and memory on the current device.", NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"name", T_OBJECT, offsetof(cw_py_kernel, name), READONLY, "Its name in the source."},
    {"parameters", T_OBJECT, offsetof(cw_py_kernel, records), READONLY,
     "Its parameters, each with a name, a type and a size."},
    {NULL},
};

static PyMappingMethods mapping = {.mp_subscript = (binaryfunc)cw_py_kernel_subscript};

PyTypeObject cw_py_kernel_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core.Kernel",
    .tp_doc = "Kernel(library, name, symbol, parameters)\n--\n\nThe base of cudawrap.Kernel.",
    .tp_basicsize = sizeof(cw_py_kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = kernel_new,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
    .tp_call = (ternaryfunc)refuse_call,
    .tp_as_mapping = &mapping,
    .tp_methods = methods,
    .tp_getset = properties,
    .tp_members = members,
};
