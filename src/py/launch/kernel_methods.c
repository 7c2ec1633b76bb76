#include "py/launch/kernel_methods.h"

#include <structmember.h>

#include "py/device/scope.h"
#include "py/launch/launch.h"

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
    {"configure", CW_METHOD(cw_py_kernel_configure), CW_KEYWORDS, NULL},
    {"forall", CW_METHOD(cw_py_kernel_forall), CW_KEYWORDS, NULL},
    {"occupancy", CW_METHOD(occupancy), CW_KEYWORDS, NULL},
    {NULL},
};

static PyGetSetDef properties[] = {
    {"attributes", (getter)get_attributes, NULL, NULL, NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"name", T_OBJECT, offsetof(cw_py_kernel, name), READONLY, NULL},
    {"parameters", T_OBJECT, offsetof(cw_py_kernel, records), READONLY, NULL},
    {NULL},
};

static PyMappingMethods mapping = {.mp_subscript = (binaryfunc)cw_py_kernel_subscript};

void cw_py_kernel_complete_type(void) {
    cw_py_kernel_type.tp_call = (ternaryfunc)refuse_call;
    cw_py_kernel_type.tp_as_mapping = &mapping;
    cw_py_kernel_type.tp_methods = methods;
    cw_py_kernel_type.tp_getset = properties;
    cw_py_kernel_type.tp_members = members;
}
