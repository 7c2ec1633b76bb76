#include "py/arguments/parameter.h"

#include "py/array/strided.h"
#include "py/base/dtype.h"

static const char *const kind_names[] = {
    "signless", "signed", "unsigned",           "bool",    "float", "bfloat16",
    "pointer",  "struct", "integer_or_pointer", "unknown",
};

static bool has_valid_size(const cw_parameter *parameter) {
    size_t size = parameter->size;
    switch (parameter->kind) {
    case CW_PARAMETER_FLOAT:
        return size == 2 || size == 4 || size == 8;
    case CW_PARAMETER_BFLOAT16:
        return size == 2;
    case CW_PARAMETER_POINTER:
    case CW_PARAMETER_INTEGER_OR_POINTER:
        return size == sizeof(CUdeviceptr);
    case CW_PARAMETER_STRUCT:
    case CW_PARAMETER_UNKNOWN:
        return size <= INT16_MAX;
    default:
        return size >= 1 && size <= 16;
    }
}

static bool is_made_of_pointee(const cw_parameter *parameter, PyArray_Descr *dtype) {
    char kind = dtype->kind;
    npy_intp size = PyDataType_ELSIZE(dtype);
    if (dtype->type_num >= NPY_USERDEF) {
        kind = strstr(dtype->typeobj->tp_name, "bfloat16") ? 'B' : '?';
    } else if (kind == 'c') {
        kind = 'f';
        size /= 2;
    } else if (kind == 'M' || kind == 'm') {
        kind = 'i';
    } else if (kind == 'U' || kind == 'S' || (kind == 'b' && parameter->pointee != 'b')) {
        size = kind == 'U' ? 4 : 1;
        kind = 'n';
    }
    bool both_integers = strchr("iun", kind) && strchr("iun", parameter->pointee);
    return size == parameter->pointee_size &&
           (kind == parameter->pointee ||
            (both_integers && (kind == 'n' || parameter->pointee == 'n')));
}

static uint32_t list_number_types(const cw_parameter *parameter) {
    uint32_t types = 0;
    for (int type = 0; parameter->kind == CW_PARAMETER_POINTER && type <= NPY_HALF; type++) {
        PyArray_Descr *dtype = PyTypeNum_ISNUMBER(type) ? PyArray_DescrFromType(type) : NULL;
        if (dtype && (!parameter->pointee || is_made_of_pointee(parameter, dtype)))
            types |= 1U << type;
        Py_XDECREF(dtype);
    }
    return types;
}

static int read_fields(cw_parameter *parameter, PyObject *fields, PyObject *kernel_name,
                       Py_ssize_t index) {
    PyObject *name = NULL, *type = NULL;
    const char *kind = NULL, *pointee = NULL;
    Py_ssize_t size = 0;
    int readonly = 0;
    if (!PyArg_ParseTuple(fields, "UUnssp", &name, &type, &size, &kind, &pointee, &readonly))
        return -1;
    *parameter = (cw_parameter){.size = (size_t)size, .pointee = *pointee, .readonly = readonly};
    parameter->pointee_size = *pointee ? (int)strtol(pointee + 1, NULL, 10) : 0;
    while (parameter->kind < CW_PARAMETER_UNKNOWN && strcmp(kind, kind_names[parameter->kind]) != 0)
        parameter->kind++;
    if (!has_valid_size(parameter)) {
        PyErr_Format(PyExc_ValueError, "%U: the parameter %U can't be a %s of %zd bytes",
                     kernel_name, name, kind, size);
        return -1;
    }
    parameter->number_types = list_number_types(parameter);
    parameter->label =
        PyUnicode_FromFormat("%U: parameter %zd (%U %U)", kernel_name, index + 1, type, name);
    return parameter->label ? 0 : -1;
}

int cw_parameter_init(cw_parameter *parameter, PyObject *record, PyObject *kernel_name,
                      Py_ssize_t index) {
    PyObject *getter = cw_py_call("operator", "attrgetter", "(ssssss)", "name", "type", "size",
                                  "_kind", "_pointee", "_readonly");
    PyObject *fields = getter ? PyObject_CallOneArg(getter, record) : NULL;
    int status = fields ? read_fields(parameter, fields, kernel_name, index) : -1;
    Py_XDECREF(fields);
    Py_XDECREF(getter);
    return status;
}

static PyObject *describe(PyObject *value) {
    if (Py_IS_TYPE(value, &cw_py_strided_type))
        value = (PyObject *)((cw_py_strided *)value)->array;
    if (cw_py_is_array(value))
        return PyUnicode_FromFormat("an array of %S", ((cw_py_array *)value)->dtype);
    if (PyArray_Check(value))
        return PyUnicode_FromFormat("a NumPy array of %S", PyArray_DESCR((PyArrayObject *)value));
    if (value == Py_None)
        return PyUnicode_FromString("None");
    if (PyBytes_Check(value))
        return PyUnicode_FromFormat("%zd bytes", PyBytes_GET_SIZE(value));
    if (PyLong_Check(value) || PyFloat_Check(value) || PyComplex_Check(value) ||
        PyArray_IsScalar(value, Generic)) {
        PyObject *text = PyUnicode_FromFormat("the %s %.60S", Py_TYPE(value)->tp_name, value);
        // An int may have too many digits to print.
        if (text || !PyErr_ExceptionMatches(PyExc_ValueError))
            return text;
        PyErr_Clear();
    }
    return PyUnicode_FromFormat("an object of type %s", Py_TYPE(value)->tp_name);
}

int cw_parameter_refuse(const cw_parameter *parameter, PyObject *error, const char *takes,
                        PyObject *value, const char *advice) {
    PyErr_Clear();
    PyObject *got = describe(value);
    if (got)
        PyErr_Format(error, "%U takes %s, but got %U.%s%s", parameter->label, takes, got,
                     advice ? " " : "", advice ? advice : "");
    Py_XDECREF(got);
    return -1;
}

static int contradicts(const cw_leaf *leaf, void *parameter) {
    return !is_made_of_pointee(parameter, leaf->dtype);
}

static void name_pointee(const cw_parameter *parameter, char *text, size_t size) {
    int bits = 8 * parameter->pointee_size;
    if (parameter->pointee == 'b')
        PyOS_snprintf(text, size, "an array of bool");
    else if (parameter->pointee == 'n')
        PyOS_snprintf(text, size, "an array of int%d or uint%d", bits, bits);
    else
        PyOS_snprintf(text, size, "an array of %s%d",
                      parameter->pointee == 'f'   ? "float"
                      : parameter->pointee == 'B' ? "bfloat"
                      : parameter->pointee == 'u' ? "uint"
                                                  : "int",
                      bits);
}

int cw_parameter_check_dtype(const cw_parameter *parameter, PyArray_Descr *dtype, PyObject *value) {
    if (!parameter->pointee || is_made_of_pointee(parameter, dtype))
        return 0;
    int verdict = cw_py_dtype_visit(dtype, contradicts, (void *)parameter);
    if (verdict != 1)
        return verdict;
    char takes[64];
    name_pointee(parameter, takes, sizeof takes);
    return cw_parameter_refuse(parameter, PyExc_TypeError, takes, value,
                               "Convert it on the way up, with to_device(x, dtype), or "
                               "reinterpret its bytes with .view(dtype).");
}
