#include "py/arguments/texture_argument.h"

#include "py/array/columns.h"

// A list or a tuple; NULL if the value stands for itself.
static PyObject *leaves_of(PyObject *value) {
    if (cw_py_is_columns(value))
        return ((cw_py_columns *)value)->leaves;
    return Py_IS_TYPE(value, &cw_py_texture_type) ? ((cw_py_texture *)value)->parts : NULL;
}

static void explain_count(const char *why) {
    PyObject *exception = cw_py_take_exception();
    PyErr_Format(PyExc_TypeError, "%S (%s)", exception, why);
    Py_DECREF(exception);
}

PyObject *const *cw_arguments_spread(cw_arguments *arguments, const cw_signature *signature,
                                     PyObject *const *values, size_t count) {
    PyObject *spread = PyList_New(0);
    if (cw_py_append(&arguments->kept, spread))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        PyObject *leaves = leaves_of(values[i]);
        if (leaves ? PyList_SetSlice(spread, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, leaves)
                   : PyList_Append(spread, values[i]))
            return NULL;
    }
    size_t total = (size_t)PyList_GET_SIZE(spread);
    if (total == signature->parameter_count)
        return PySequence_Fast_ITEMS(spread);
    cw_signature_refuse_count(signature, total);
    if (total != count)
        explain_count("a Columns counts as one argument for each leaf");
    else if (count == 1 && (PyTuple_Check(values[0]) || PyList_Check(values[0])))
        explain_count("pass them one by one, or unpack them with *");
    return NULL;
}

static bool takes_handle(const cw_parameter *parameter) {
    return parameter->size == sizeof(CUtexObject) && parameter->kind != CW_PARAMETER_POINTER &&
           parameter->kind != CW_PARAMETER_FLOAT && parameter->kind != CW_PARAMETER_STRUCT;
}

int cw_arguments_add_texture(cw_arguments *arguments, const cw_parameter *parameter,
                             cw_py_texture *texture, CUtexObject *slot) {
    if (!takes_handle(parameter))
        return cw_parameter_refuse(
            parameter, PyExc_TypeError,
            parameter->kind == CW_PARAMETER_POINTER ? "an array" : "a value", (PyObject *)texture,
            "A Texture goes to a cudaTextureObject_t, which is an i64 in IR.");
    if (texture->object->resource.context != arguments->stream->stream->context)
        return cw_parameter_refuse(parameter, PyExc_ValueError,
                                   "a texture from where it is launched", (PyObject *)texture,
                                   "Its array is on another device or in another context.");
    cw_launch *launch = &arguments->launch;
    *slot = texture->object->handle;
    launch->accesses[launch->access_count++] = cw_access_all(&texture->object->resource, false);
    launch->accesses[launch->access_count++] =
        cw_py_array_access((cw_py_array *)texture->source, false);
    return 0;
}
