#include "py/arguments/place.h"

#include "py/arguments/checked_operands.h"
#include "py/array/strided.h"

int cw_place_note_for_checks(const cw_place *place, const cw_py_array *array, bool writes,
                             const void *slot) {
    return place->arguments->call.signature->is_checked
               ? cw_checked_operands_add(place->arguments, cw_place_path(place), array, writes,
                                         slot)
               : 0;
}

int cw_place_add_array(const cw_place *place, const cw_py_array *array, bool writes, void *slot) {
    cw_arguments *arguments = place->arguments;
    cw_operand operand = {array, writes};
    if (cw_arguments_reserve(arguments) ||
        (array->view.allocation->memory != CW_MEMORY_DEVICE &&
         cw_py_check(cw_vector_append(&arguments->call.visible, &operand, sizeof operand))))
        return -1;
    if (arguments->call.listed &&
        cw_py_append(&arguments->call.listed,
                     Py_BuildValue("(ONN)", array, PyBool_FromLong(writes), cw_place_path(place))))
        return -1;
    if (cw_place_note_for_checks(place, array, writes, slot))
        return -1;
    cw_launch *launch = &arguments->launch;
    if (slot)
        cw_arguments_put_array(arguments, array, writes, slot);
    else
        launch->accesses[launch->access_count++] = cw_py_array_access(array, writes);
    return 0;
}

int cw_place_detach(const cw_place *place, cw_place *copy) {
    *copy = *place;
    if (!place->outer)
        return 0;
    PyObject *path = cw_place_path(place);
    copy->outer = NULL;
    return cw_arguments_keep(place->arguments, path) || !(copy->path = PyUnicode_AsUTF8(path)) ? -1
                                                                                               : 0;
}

PyObject *cw_place_path(const cw_place *place) {
    if (place->path)
        return PyUnicode_FromString(place->path);
    if (!place->outer)
        return Py_NewRef(place->parameter->name);
    PyObject *path = cw_place_path(place->outer);
    if (path)
        Py_SETREF(path, place->index < 0
                            ? PyUnicode_FromFormat("%U.%U", path, place->parameter->name)
                            : PyUnicode_FromFormat("%U[%zd]", path, place->index));
    return path;
}

PyObject *cw_place_label(const cw_place *place) {
    const cw_signature *signature = place->arguments->call.signature;
    if (!place->outer && !place->path)
        return cw_signature_label(signature, (size_t)place->index);
    PyObject *label = cw_place_path(place), *type = place->parameter->type;
    if (label)
        Py_SETREF(label, type ? PyUnicode_FromFormat("%U: %U (%U)", signature->name, label, type)
                              : PyUnicode_FromFormat("%U: %U", signature->name, label));
    return label;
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
    if (PyArray_IsScalar(value, Void))
        return PyUnicode_FromFormat("a record of %S", ((PyVoidScalarObject *)value)->descr);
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

static PyObject *complain(const cw_place *place, const char *takes, PyObject *value,
                          const char *advice, va_list rest) {
    PyErr_Clear();
    PyObject *label = cw_place_label(place), *got = label ? describe(value) : NULL;
    PyObject *end = got ? PyUnicode_FromFormatV(advice ? advice : "", rest) : NULL;
    PyObject *message = end ? PyUnicode_FromFormat("%U takes %s, but got %U.%s%U", label, takes,
                                                   got, PyUnicode_GET_LENGTH(end) ? " " : "", end)
                            : NULL;
    Py_XDECREF(end);
    Py_XDECREF(got);
    Py_XDECREF(label);
    return message;
}

int cw_place_refuse(const cw_place *place, PyObject *error, const char *takes, PyObject *value,
                    const char *advice, ...) {
    va_list rest;
    va_start(rest, advice);
    PyObject *message = complain(place, takes, value, advice, rest);
    va_end(rest);
    if (message)
        PyErr_SetObject(error, message);
    Py_XDECREF(message);
    return -1;
}

int cw_place_doubt(const cw_place *place, const char *takes, PyObject *value, const char *advice,
                   ...) {
    if (place->parameter->has_warned)
        return 0;
    va_list rest;
    va_start(rest, advice);
    PyObject *message = complain(place, takes, value, advice, rest);
    va_end(rest);
    if (!message)
        return -1;
    // No released program passed an array for a span.
    if (place->arguments->call.signature->is_checked || place->parameter->kind == CW_PARAMETER_SPAN)
        PyErr_SetObject(PyExc_TypeError, message);
    else
        place->parameter->has_warned =
            PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%U", message) == 0;
    Py_DECREF(message);
    return PyErr_Occurred() ? -1 : 0;
}
