#include "py/arguments/type_check.h"

#include "py/base/dtype.h"

// As `Fit` in layouts/matching.py.
enum {
    FIT_EXACT,
    FIT_ROWS,
    FIT_DOUBTFUL,
    FIT_WRONG
};

static int contradicts(const cw_leaf *leaf, void *pointer) {
    return !cw_parameter_points_to(pointer, leaf->dtype);
}

static void name_pointee(const cw_parameter *pointer, char *text, size_t size) {
    int bits = 8 * pointer->pointee_size;
    if (pointer->pointee == 'b')
        PyOS_snprintf(text, size, "an array of bool");
    else if (pointer->pointee == 'n')
        PyOS_snprintf(text, size, "an array of int%d or uint%d", bits, bits);
    else
        PyOS_snprintf(text, size, "an array of %s%d",
                      pointer->pointee == 'f'   ? "float"
                      : pointer->pointee == 'B' ? "bfloat"
                      : pointer->pointee == 'u' ? "uint"
                                                : "int",
                      bits);
}

static int check_scalars(const cw_place *place, cw_parameter *pointer, PyObject *value,
                         PyArray_Descr *dtype) {
    int verdict = cw_py_dtype_visit(dtype, contradicts, pointer);
    if (verdict != 1)
        return verdict;
    char takes[64];
    name_pointee(pointer, takes, sizeof takes);
    return cw_place_refuse(place, PyExc_TypeError, takes, value,
                           "Convert it on the way up, with to_device(x, dtype), or "
                           "reinterpret its bytes with .view(dtype).");
}

static PyObject *ask_judge(const cw_parameter *parameter, PyObject *type) {
    return PyObject_CallOneArg(parameter->detail->judge, type);
}

// Two equal dtypes of records take longer to compare than a launch does.
static bool is_known_to_fit(const cw_parameter_detail *detail, const PyObject *type) {
    for (size_t i = 0; i < Py_ARRAY_LENGTH(detail->fitting); i++)
        if (detail->fitting[i] == type)
            return true;
    return false;
}

static int judge(const cw_place *place, const cw_parameter *judged, PyObject *value, PyObject *type,
                 bool rows_are_elements) {
    cw_parameter_detail *detail = judged->detail;
    if (!detail || detail->judge == Py_None || is_known_to_fit(detail, type))
        return 0;
    PyObject *verdict = cw_parameter_ask(judged, &detail->verdicts, type, ask_judge);
    if (!verdict)
        return -1;
    long fit = PyLong_AsLong(PyTuple_GET_ITEM(verdict, 0));
    PyObject *reason = PyTuple_GET_ITEM(verdict, 1);
    int status = 0;
    if (fit == FIT_EXACT) {
        size_t oldest = detail->next_fitting++ % Py_ARRAY_LENGTH(detail->fitting);
        Py_XSETREF(detail->fitting[oldest], Py_NewRef(type));
    } else if (fit == FIT_WRONG) {
        status = cw_place_refuse(place, PyExc_TypeError, detail->takes, value, "%U", reason);
    } else if (fit == FIT_DOUBTFUL || !rows_are_elements) {
        status = cw_place_doubt(place, detail->takes, value, "%U", reason);
    }
    Py_DECREF(verdict);
    return status;
}

int cw_type_check_elements(const cw_place *place, PyObject *value, PyArray_Descr *dtype,
                           const cw_layout *layout) {
    cw_parameter *pointer = cw_parameter_pointer(place->parameter);
    if (cw_parameter_takes_numbers(pointer, dtype))
        return 0;
    if (pointer->pointee && check_scalars(place, pointer, value, dtype))
        return -1;
    if (!pointer->has_layout || !pointer->detail ||
        (pointer->pointee && !PyDataType_HASFIELDS(dtype)))
        return 0;
    size_t row = layout->ndim ? (size_t)layout->shape[layout->ndim - 1] * layout->itemsize : 0;
    return judge(place, pointer, value, (PyObject *)dtype, row == pointer->detail->length);
}

int cw_type_check_value(const cw_place *place, PyObject *value, PyObject *type) {
    return judge(place, place->parameter, value, type, false);
}
