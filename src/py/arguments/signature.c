#include "py/arguments/signature.h"

#define WIDEST_ALIGNMENT 16

int cw_signature_init(cw_signature *signature, PyObject *kernel, PyObject *name,
                      PyObject *records) {
    Py_ssize_t count = PyTuple_GET_SIZE(records);
    *signature = (cw_signature){.parameters = PyMem_Calloc((size_t)count, sizeof(cw_parameter)),
                                .kernel = kernel,
                                .name = name};
    if (!signature->parameters)
        return cw_py_check(CW_FAIL_NO_MEMORY());
    size_t end = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        cw_parameter *parameter = &signature->parameters[i];
        if (cw_parameter_init(parameter, PyTuple_GET_ITEM(records, i)))
            return -1;
        signature->parameter_count++;
        // The kernel's own layout, unless a struct is aligned otherwise than its size suggests.
        size_t alignment = (size_t)1 << __builtin_ctzll(parameter->size | WIDEST_ALIGNMENT);
        parameter->offset = end + (-end & (alignment - 1));
        end = parameter->offset + parameter->size;
    }
    signature->packed_size = end + (-end & (WIDEST_ALIGNMENT - 1));
    signature->may_be_plain =
        count <= CW_INLINE_OPERANDS && signature->packed_size <= CW_INLINE_BYTES;
    return 0;
}

void cw_signature_clear(cw_signature *signature) {
    for (size_t i = 0; i < signature->parameter_count; i++)
        cw_parameter_clear(&signature->parameters[i]);
    PyMem_Free(signature->parameters);
    Py_XDECREF(signature->keywords);
}

int cw_signature_refine(cw_signature *signature, size_t index) {
    PyObject *slot =
        cw_py_call("cudawrap._parameters", "slot", "(On)", signature->kernel, (Py_ssize_t)index);
    int status = slot ? cw_parameter_refine(&signature->parameters[index], slot) : -1;
    Py_XDECREF(slot);
    return status;
}

CW_COLD static int refuse_name(const cw_signature *signature, PyObject *name) {
    PyObject *comma = PyUnicode_FromString(", ");
    PyObject *names =
        comma ? PyUnicode_Join(comma, PyTuple_GET_ITEM(signature->keywords, 0)) : NULL;
    bool is_stream = PyUnicode_CompareWithASCIIString(name, "stream") == 0;
    if (names)
        PyErr_Format(PyExc_TypeError, "%U got an unexpected keyword argument %R; %s%U.%s",
                     signature->name, name,
                     signature->parameter_count ? "its parameters are " : "it has no parameters",
                     names, is_stream ? " The stream goes to configure() or forall()." : "");
    Py_XDECREF(names);
    Py_XDECREF(comma);
    return -1;
}

Py_ssize_t cw_signature_find(cw_signature *signature, PyObject *name) {
    if (!signature->keywords) {
        PyObject *found = cw_py_call("cudawrap._parameters", "keywords", "(O)", signature->kernel);
        if (!found)
            return -1;
        Py_XSETREF(signature->keywords, found);
    }
    PyObject *position = PyDict_GetItemWithError(PyTuple_GET_ITEM(signature->keywords, 1), name);
    if (position)
        return PyLong_AsSsize_t(position);
    return PyErr_Occurred() ? -1 : refuse_name(signature, name);
}

PyObject *cw_signature_label(const cw_signature *signature, size_t index) {
    const cw_parameter *parameter = &signature->parameters[index];
    PyObject *name =
        signature->keywords && strncmp(PyUnicode_AsUTF8(parameter->name), "arg", 3) == 0
            ? PyTuple_GET_ITEM(PyTuple_GET_ITEM(signature->keywords, 0), index)
            : parameter->name;
    return PyUnicode_FromFormat("%U: parameter %zu (%U %U)", signature->name, index + 1,
                                parameter->type, name);
}

int cw_signature_refuse_count(const cw_signature *signature, size_t given, size_t first_missing) {
    size_t count = signature->parameter_count;
    PyObject *label = given < count ? cw_signature_label(signature, first_missing) : NULL;
    if (label)
        PyErr_Format(PyExc_TypeError, "%U is missing: the kernel takes %zu argument%s, but got %zu",
                     label, count, count == 1 ? "" : "s", given);
    else if (given >= count)
        PyErr_Format(PyExc_TypeError, "%U takes %zu argument%s, but got %zu. It is %R",
                     signature->name, count, count == 1 ? "" : "s", given, signature->kernel);
    Py_XDECREF(label);
    return -1;
}
