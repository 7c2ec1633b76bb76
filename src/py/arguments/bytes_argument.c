#include "py/arguments/bytes_argument.h"

#include "py/arguments/type_check.h"
#include "py/base/ctypes.h"
#include "py/base/dtype.h"

static bool is_numpy_record(PyObject *value) {
    const PyArrayObject *array = (PyArrayObject *)value;
    return PyArray_IsScalar(value, Void) ||
           (PyArray_CheckExact(value) && PyArray_NDIM(array) == 0 &&
            PyArray_TYPE(array) == NPY_VOID);
}

bool cw_bytes_argument_is_struct(PyObject *value) {
    if (PyBytes_CheckExact(value) || PyByteArray_Check(value) || is_numpy_record(value))
        return true;
    return !PyArray_Check(value) &&
           (cw_py_is_ctypes(value, "Structure") || cw_py_is_ctypes(value, "Union") ||
            cw_py_is_ctypes(value, "Array"));
}

static bool takes(const cw_parameter *parameter, PyObject *value) {
    bool is_scalar = PyArray_IsScalar(value, Generic);
    switch (parameter->kind) {
    case CW_PARAMETER_INTEGER_OR_POINTER:
        return PyArray_IsScalar(value, Integer) && !PyArray_IsScalar(value, Timedelta);
    case CW_PARAMETER_UNKNOWN:
        return is_scalar || cw_bytes_argument_is_struct(value) ||
               cw_py_is_ctypes(value, "_SimpleCData");
    case CW_PARAMETER_BYTES: // which 8-bit floats are
        if (is_scalar && parameter->size == 1)
            return true;
        break;
    default:
        break;
    }
    // A complex number is a struct of two floats.
    return parameter->kind >= CW_PARAMETER_SPAN &&
           (PyArray_IsScalar(value, ComplexFloating) || cw_bytes_argument_is_struct(value));
}

static int store(const cw_place *place, PyObject *value, const void *bytes, Py_ssize_t size) {
    const cw_parameter *parameter = place->parameter;
    if ((size_t)size == parameter->size) {
        memcpy(place->slot, bytes, parameter->size);
        return 0;
    }
    bool is_struct = parameter->kind < CW_PARAMETER_INTEGER_OR_POINTER;
    char wanted[96];
    PyOS_snprintf(wanted, sizeof wanted, "%s of exactly %zu bytes",
                  is_struct ? "a NumPy structured scalar, a ctypes structure or bytes" : "a value",
                  parameter->size);
    return cw_place_refuse(place, PyExc_TypeError, wanted, value, "That has %zd bytes.%s", size,
                           is_struct ? " For C's padding, get the dtype from module.dtype(), or "
                                       "make it with align=True."
                                     : "");
}

static int pack_numpy(const cw_place *place, PyObject *value) {
    PyArray_Descr *own = PyArray_Check(value)
                             ? (PyArray_Descr *)Py_NewRef(PyArray_DESCR((PyArrayObject *)value))
                             : PyArray_DescrFromScalar(value);
    PyArray_Descr *native = own ? cw_py_dtype_for_device(own) : NULL;
    PyArrayObject *array =
        native ? (PyArrayObject *)PyArray_FromAny(value, native, 0, 0, NPY_ARRAY_FORCECAST, NULL)
               : NULL;
    int status = !array || store(place, value, PyArray_DATA(array), PyArray_NBYTES(array)) ||
                 cw_type_check_value(place, value, (PyObject *)own);
    Py_XDECREF(array);
    Py_XDECREF(own);
    return status ? -1 : 0;
}

int cw_bytes_argument(const cw_place *place, PyObject *value) {
    if (!takes(place->parameter, value))
        return CW_OTHER_KIND;
    if (PyArray_Check(value) || PyArray_IsScalar(value, Generic))
        return pack_numpy(place, value);
    PyObject *bytes = PyBytes_FromObject(value);
    bool has_type = !PyBytes_Check(value) && !PyByteArray_Check(value);
    int status = !bytes || store(place, value, PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes)) ||
                 (has_type && cw_type_check_value(place, value, (PyObject *)Py_TYPE(value)));
    Py_XDECREF(bytes);
    return status ? -1 : 0;
}
