#include "py/arguments/parameter.h"

#define POOL_ALIGNMENT 256
#define MAX_ANSWERS 64

static const char *const kind_names[] = {
    "signless",
    "signed",
    "unsigned",
    "bool",
    "handle",
    "float",
    "bfloat16",
    "pointer",
    "span",
    "struct",
    "vector",
    "pair",
    "complex",
    "array",
    "text",
    "bytes",
    "integer_or_pointer",
    "unknown",
};

static bool has_valid_size(const cw_parameter *parameter) {
    size_t size = parameter->size;
    switch (parameter->kind) {
    case CW_PARAMETER_SIGNLESS:
    case CW_PARAMETER_SIGNED:
    case CW_PARAMETER_UNSIGNED:
    case CW_PARAMETER_BOOL:
        return size >= 1 && size <= 16;
    case CW_PARAMETER_FLOAT:
        return size == 2 || size == 4 || size == 8;
    case CW_PARAMETER_BFLOAT16:
        return size == 2;
    case CW_PARAMETER_HANDLE:
    case CW_PARAMETER_POINTER:
    case CW_PARAMETER_INTEGER_OR_POINTER:
        return size == sizeof(CUdeviceptr);
    default:
        return size <= INT16_MAX;
    }
}

bool cw_parameter_points_to(const cw_parameter *parameter, PyArray_Descr *dtype) {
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
        if (dtype && (parameter->pointee ? cw_parameter_points_to(parameter, dtype)
                                         : !parameter->has_layout))
            types |= 1U << type;
        Py_XDECREF(dtype);
    }
    return types;
}

static int read_fields(cw_parameter *parameter, PyObject *fields) {
    PyObject *name = NULL, *type = NULL;
    const char *kind = NULL, *pointee = NULL;
    Py_ssize_t size = 0, alignment = 0;
    int readonly = 0, has_layout = 0;
    if (!PyArg_ParseTuple(fields, "UUnsspnp", &name, &type, &size, &kind, &pointee, &readonly,
                          &alignment, &has_layout))
        return -1;
    *parameter = (cw_parameter){
        .size = (size_t)size, .pointee = *pointee, .readonly = readonly, .has_layout = has_layout};
    parameter->pointee_size = *pointee ? (int)strtol(pointee + 1, NULL, 10) : 0;
    alignment = CW_MAX(CW_MAX(alignment, parameter->pointee_size), 1);
    parameter->alignment_mask = (size_t)CW_MIN(alignment, POOL_ALIGNMENT) - 1;
    while (parameter->kind < CW_PARAMETER_UNKNOWN && strcmp(kind, kind_names[parameter->kind]) != 0)
        parameter->kind++;
    if (!has_valid_size(parameter)) {
        PyErr_Format(PyExc_ValueError, "the parameter %U can't be a %s of %zd bytes", name, kind,
                     size);
        return -1;
    }
    parameter->number_types = list_number_types(parameter);
    parameter->name = Py_NewRef(name);
    PyUnicode_InternInPlace(&parameter->name);
    parameter->type = Py_NewRef(type);
    return 0;
}

int cw_parameter_init(cw_parameter *parameter, PyObject *record) {
    PyObject *getter = cw_py_call("operator", "attrgetter", "(ssssssss)", "name", "type", "size",
                                  "_kind", "_pointee", "_readonly", "_alignment", "_has_layout");
    PyObject *fields = getter ? PyObject_CallOneArg(getter, record) : NULL;
    int status = fields ? read_fields(parameter, fields) : -1;
    Py_XDECREF(fields);
    Py_XDECREF(getter);
    return status;
}

void cw_parameter_clear(cw_parameter *parameter) {
    Py_DECREF(parameter->name);
    Py_DECREF(parameter->type);
    cw_parameter_detail *detail = parameter->detail;
    if (!detail)
        return;
    for (size_t i = 0; i < detail->part_count; i++)
        cw_parameter_clear(&detail->parts[i]);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(detail->fitting); i++)
        Py_XDECREF(detail->fitting[i]);
    Py_XDECREF(detail->verdicts);
    Py_XDECREF(detail->field_names);
    Py_DECREF(detail->slot);
    PyMem_Free(detail->parts);
    PyMem_Free(detail);
}

static int read_axes(cw_parameter_detail *detail, PyObject *axes) {
    for (int i = 0; i < detail->rank; i++) {
        cw_span_axis *axis = &detail->axes[i];
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(axes, i), "LLL", &axis->static_extent,
                              &axis->extent_offset, &axis->stride_offset))
            return -1;
    }
    return 0;
}

// On failure there is nothing to clear.
static int read_slot(cw_parameter *parameter, PyObject *slot) {
    PyObject *record = NULL, *parts = NULL, *axes = NULL;
    Py_ssize_t offset = 0, length = 0;
    int order = 0;
    cw_parameter_detail read = {0};
    if (!PyArg_ParseTuple(slot, "OnUO!nssO(iiLO!)", &record, &offset, &read.alias, &PyTuple_Type,
                          &parts, &length, &read.takes, &read.advice, &read.judge, &order,
                          &read.index_size, &read.largest_index, &PyTuple_Type, &axes) ||
        cw_parameter_init(parameter, record))
        return -1;
    parameter->offset = (size_t)offset;
    read.length = (size_t)length;
    read.order = (cw_span_order)order;
    read.rank = (int)PyTuple_GET_SIZE(axes);
    cw_parameter_detail *detail = parameter->detail =
        PyMem_Malloc(sizeof *detail + (size_t)read.rank * sizeof(cw_span_axis));
    size_t count = (size_t)PyTuple_GET_SIZE(parts);
    if (detail) {
        *detail = read;
        detail->slot = Py_NewRef(slot);
        detail->parts = PyMem_Calloc(count, sizeof(cw_parameter));
    }
    int status =
        detail && detail->parts ? read_axes(detail, axes) : cw_py_check(CW_FAIL_NO_MEMORY());
    for (size_t i = 0; status == 0 && i < count; i++) {
        status = read_slot(&detail->parts[i], PyTuple_GET_ITEM(parts, i));
        detail->part_count += status == 0;
    }
    if (status)
        cw_parameter_clear(parameter);
    return status;
}

int cw_parameter_refine(cw_parameter *parameter, PyObject *slot) {
    cw_parameter refined;
    if (read_slot(&refined, slot))
        return -1;
    // Another thread may have been first, and be using what it read.
    if (parameter->detail) {
        cw_parameter_clear(&refined);
        return 0;
    }
    refined.offset = parameter->offset;
    cw_parameter_clear(parameter);
    *parameter = refined;
    return 0;
}

PyObject *cw_parameter_ask(const cw_parameter *parameter, PyObject **answers, PyObject *key,
                           PyObject *(*ask)(const cw_parameter *, PyObject *)) {
    if (!*answers && !(*answers = PyDict_New()))
        return NULL;
    PyObject *answer = PyDict_GetItemWithError(*answers, key);
    if (answer || PyErr_Occurred())
        return Py_XNewRef(answer);
    if (PyDict_GET_SIZE(*answers) >= MAX_ANSWERS)
        PyDict_Clear(*answers);
    answer = ask(parameter, key);
    if (answer && PyDict_SetItem(*answers, key, answer))
        Py_CLEAR(answer);
    return answer;
}
