#include "py/arguments/signature.h"

#define WIDEST_ALIGNMENT 16

int cw_signature_init(cw_signature *signature, PyObject *kernel, PyObject *name,
                      PyObject *records) {
    Py_ssize_t count = PyTuple_GET_SIZE(records);
    *signature =
        (cw_signature){kernel, name, PyMem_Calloc((size_t)count, sizeof(cw_parameter)), 0, 0};
    if (!signature->parameters)
        return cw_py_check(CW_FAIL_NO_MEMORY());
    size_t end = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        cw_parameter *parameter = &signature->parameters[i];
        if (cw_parameter_init(parameter, PyTuple_GET_ITEM(records, i), name, i))
            return -1;
        signature->parameter_count++;
        // The kernel's own layout, unless a struct is aligned otherwise than its size suggests.
        size_t alignment = (size_t)1 << __builtin_ctzll(parameter->size | WIDEST_ALIGNMENT);
        parameter->offset = end + (-end & (alignment - 1));
        end = parameter->offset + parameter->size;
    }
    signature->packed_size = end + (-end & (WIDEST_ALIGNMENT - 1));
    return 0;
}

void cw_signature_clear(cw_signature *signature) {
    for (size_t i = 0; i < signature->parameter_count; i++)
        Py_DECREF(signature->parameters[i].label);
    PyMem_Free(signature->parameters);
}

int cw_signature_refuse_count(const cw_signature *signature, size_t given) {
    size_t count = signature->parameter_count;
    if (given < count)
        PyErr_Format(PyExc_TypeError, "%U is missing: the kernel takes %zu argument%s, but got %zu",
                     signature->parameters[given].label, count, count == 1 ? "" : "s", given);
    else
        PyErr_Format(PyExc_TypeError, "%U takes %zu argument%s, but got %zu. It is %R",
                     signature->name, count, count == 1 ? "" : "s", given, signature->kernel);
    return -1;
}
