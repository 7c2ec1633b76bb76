#include "py/arguments/binding.h"

#include "py/array/columns.h"
#include "py/array/texture.h"

// A list or a tuple; NULL if the value stands for itself.
static PyObject *leaves_of(PyObject *value) {
    if (cw_py_is_columns(value))
        return ((cw_py_columns *)value)->leaves;
    return Py_IS_TYPE(value, &cw_py_texture_type) ? ((cw_py_texture *)value)->parts : NULL;
}

static size_t width_of(PyObject *value) {
    PyObject *leaves = leaves_of(value);
    return leaves ? (size_t)PySequence_Fast_GET_SIZE(leaves) : 1;
}

CW_COLD static int refuse_count(const cw_signature *signature, PyObject *const *values,
                                size_t count, size_t first_missing) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += width_of(values[i]);
    cw_signature_refuse_count(signature, total, first_missing);
    const char *why = NULL;
    if (total != count)
        why = "a Columns counts as one argument for each leaf";
    else if (count == 1 && (PyTuple_Check(values[0]) || PyList_Check(values[0])))
        why = "pass them one by one, or unpack them with *";
    if (why) {
        PyObject *exception = cw_py_take_exception();
        PyErr_Format(PyExc_TypeError, "%S (%s)", exception, why);
        Py_DECREF(exception);
    }
    return -1;
}

CW_COLD static int refuse_repeat(const cw_signature *signature, size_t position) {
    // Only a keyword can collide, so the names have been looked up.
    PyErr_Format(PyExc_TypeError, "%U got multiple values for argument %R", signature->name,
                 PyTuple_GET_ITEM(PyTuple_GET_ITEM(signature->keywords, 0), position));
    return -1;
}

// Puts each value in `filled` at each parameter that it is for.
static int fill(cw_signature *signature, PyObject *const *values, size_t count, PyObject *names,
                PyObject **filled) {
    size_t unnamed = count - (size_t)PyTuple_GET_SIZE(names), position = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= unnamed) {
            Py_ssize_t found = cw_signature_find(signature, PyTuple_GET_ITEM(names, i - unnamed));
            if (found < 0)
                return -1;
            position = (size_t)found;
        }
        for (size_t end = position + width_of(values[i]); position < end; position++) {
            if (position == signature->parameter_count)
                return refuse_count(signature, values, count, 0);
            if (filled[position])
                return refuse_repeat(signature, position);
            filled[position] = values[i];
        }
    }
    for (size_t i = 0; i < signature->parameter_count; i++)
        if (!filled[i])
            return refuse_count(signature, values, count, i);
    return 0;
}

PyObject *cw_binding_order(cw_signature *signature, PyObject *const *values, size_t count,
                           PyObject *names) {
    PyObject **filled = (PyObject **)PyMem_Calloc(signature->parameter_count, sizeof(PyObject *));
    if (!filled)
        return PyErr_NoMemory();
    PyObject *ordered =
        fill(signature, values, count, names, filled) ? NULL : PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0, position = 0; ordered && i < count; i++) {
        PyTuple_SET_ITEM(ordered, i, Py_NewRef(filled[position]));
        position += width_of(filled[position]);
    }
    PyMem_Free((void *)filled);
    return ordered;
}

bool cw_binding_needs_spreading(const cw_signature *signature, PyObject *const *values,
                                size_t count) {
    bool spreads = count != signature->parameter_count;
    for (size_t i = 0; i < count; i++)
        spreads |= leaves_of(values[i]) != NULL;
    return spreads;
}

PyObject *cw_binding_spread(const cw_signature *signature, PyObject *const *values, size_t count) {
    PyObject *spread = PyList_New(0);
    for (size_t i = 0; spread && i < count; i++) {
        PyObject *leaves = leaves_of(values[i]);
        if (leaves ? PyList_SetSlice(spread, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, leaves)
                   : PyList_Append(spread, values[i]))
            Py_CLEAR(spread);
    }
    if (spread && (size_t)PyList_GET_SIZE(spread) != signature->parameter_count) {
        refuse_count(signature, values, count, (size_t)PyList_GET_SIZE(spread));
        Py_CLEAR(spread);
    }
    return spread;
}

Py_ssize_t cw_binding_find(cw_signature *signature, PyObject *values, PyObject *name) {
    Py_ssize_t wanted = cw_signature_find(signature, name), position = 0;
    for (Py_ssize_t i = 0; wanted >= 0 && i < PyTuple_GET_SIZE(values); i++) {
        if (position == wanted)
            return i;
        position += (Py_ssize_t)width_of(PyTuple_GET_ITEM(values, i));
    }
    if (wanted >= 0)
        PyErr_Format(PyExc_TypeError,
                     "%U has no argument of its own for %R; give all of the arguments, as a tuple",
                     signature->name, name);
    return -1;
}

PyObject *cw_binding_copy(const cw_signature *signature, PyObject *values) {
    PyObject *copies = PyTuple_New(PyTuple_GET_SIZE(values));
    const cw_parameter *parameter = signature->parameters;
    for (Py_ssize_t i = 0; copies && i < PyTuple_GET_SIZE(values); i++) {
        PyObject *value = PyTuple_GET_ITEM(values, i);
        PyObject *copy = parameter->detail && !cw_py_is_array(value) && !leaves_of(value)
                             ? cw_py_call("cudawrap._parameters", "frozen", "(OO)",
                                          parameter->detail->slot, value)
                             : Py_NewRef(value);
        PyTuple_SET_ITEM(copies, i, copy);
        if (!copy)
            Py_CLEAR(copies);
        parameter += width_of(value);
    }
    return copies;
}
