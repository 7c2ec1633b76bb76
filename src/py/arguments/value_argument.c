#include "py/arguments/value_argument.h"

#include "py/base/ctypes.h"
#include "py/base/dtype.h"

static bool is_numpy_integer(PyObject *value) {
    return PyArray_IsScalar(value, Integer) && !PyArray_IsScalar(value, Timedelta);
}

static int refuse_range(const cw_parameter *parameter, PyObject *value, bool is_signed) {
    int bits = parameter->kind == CW_PARAMETER_BOOL ? 1 : 8 * (int)parameter->size;
    char takes[64];
    if (is_signed)
        PyOS_snprintf(takes, sizeof takes, "an integer from -2**%d to 2**%d - 1", bits - 1,
                      bits - 1);
    else
        PyOS_snprintf(takes, sizeof takes, bits == 1 ? "0 or 1" : "an integer from 0 to 2**%d - 1",
                      bits);
    return cw_parameter_refuse(parameter, PyExc_OverflowError, takes, value,
                               parameter->kind == CW_PARAMETER_SIGNLESS && is_signed
                                   ? "If the kernel reads it as unsigned, pass a NumPy unsigned."
                                   : NULL);
}

// For numbers past 63 bits.
static bool store_wide(PyObject *number, size_t size, bool is_signed, void *slot) {
    PyObject *method = PyObject_GetAttrString(number, "to_bytes");
    PyObject *args = Py_BuildValue("(ns)", (Py_ssize_t)size, "little");
    PyObject *kwargs = Py_BuildValue("{sO}", "signed", is_signed ? Py_True : Py_False);
    PyObject *bytes = method && args && kwargs ? PyObject_Call(method, args, kwargs) : NULL;
    if (bytes)
        memcpy(slot, PyBytes_AS_STRING(bytes), size);
    Py_XDECREF(method);
    Py_XDECREF(args);
    Py_XDECREF(kwargs);
    Py_XDECREF(bytes);
    return bytes != NULL;
}

static bool store_integer(const cw_parameter *parameter, PyObject *number, bool is_signed,
                          void *slot) {
    int overflow = 0;
    long long small = PyLong_AsLongLongAndOverflow(number, &overflow);
    if (parameter->kind == CW_PARAMETER_BOOL && small != 0 && small != 1)
        return false;
    if (overflow || parameter->size > sizeof small)
        return store_wide(number, parameter->size, is_signed, slot);
    memcpy(slot, &small, parameter->size);
    int bits = CW_MIN(8 * (int)parameter->size - is_signed, 63);
    return (is_signed && small < 0 ? ~small : small) >> bits == 0;
}

static int pack_integer(const cw_parameter *parameter, PyObject *value, void *slot) {
    bool is_python = PyLong_Check(value);
    if (!is_python && !is_numpy_integer(value) && !PyArray_IsScalar(value, Bool))
        return cw_parameter_refuse(parameter, PyExc_TypeError, "an integer", value,
                                   PyFloat_Check(value) ? "Round it first, or divide with //."
                                                        : NULL);
    bool is_signed = parameter->kind == CW_PARAMETER_SIGNED ||
                     (parameter->kind == CW_PARAMETER_SIGNLESS &&
                      (is_python || !PyArray_IsScalar(value, UnsignedInteger)));
    PyObject *number = PyLong_CheckExact(value) ? Py_NewRef(value) : PyNumber_Long(value);
    if (!number)
        return -1;
    bool fits = store_integer(parameter, number, is_signed, slot);
    Py_DECREF(number);
    return fits ? 0 : refuse_range(parameter, value, is_signed);
}

static bool is_real(PyObject *value) {
    if (PyFloat_Check(value) || PyLong_Check(value))
        return true;
    if (PyArray_IsScalar(value, Generic))
        return !PyArray_IsScalar(value, ComplexFloating) && !PyArray_IsScalar(value, Flexible) &&
               !PyArray_IsScalar(value, Datetime) && !PyArray_IsScalar(value, Timedelta);
    return cw_py_is_instance(value, "numbers", "Real") ||
           cw_py_is_instance(value, "decimal", "Decimal");
}

// Rounds once, to nearest even; false if a finite value overflows.
static bool store_bfloat16(double real, void *slot) {
    int exponent = 0;
    (void)frexp(real, &exponent);
    // The unit in the last of its 8 places, which stops shrinking among the subnormals.
    int last_place = CW_MAX(exponent, -125) - 8;
    float rounded =
        (float)(isfinite(real) ? ldexp(nearbyint(ldexp(real, -last_place)), last_place) : real);
    memcpy(slot, (char *)&rounded + 2, 2);
    return !isinf(rounded) || isinf(real);
}

static bool store_float(const cw_parameter *parameter, double real, void *slot) {
    if (parameter->kind == CW_PARAMETER_BFLOAT16)
        return store_bfloat16(real, slot);
    if (parameter->size == 2)
        return PyFloat_Pack2(real, slot, 1) == 0;
    if (parameter->size == 4)
        return PyFloat_Pack4(real, slot, 1) == 0;
    memcpy(slot, &real, sizeof real);
    return true;
}

// A Decimal or a long double can be finite, and yet turn into infinity.
static bool became_infinite(PyObject *value, double real) {
    if (!isinf(real) || PyFloat_Check(value))
        return false;
    PyObject *infinity = PyFloat_FromDouble(real);
    bool was_infinite = infinity && PyObject_RichCompareBool(value, infinity, Py_EQ) == 1;
    Py_XDECREF(infinity);
    return !was_infinite;
}

static int pack_float(const cw_parameter *parameter, PyObject *value, void *slot) {
    if (!is_real(value))
        return cw_parameter_refuse(parameter, PyExc_TypeError, "a real number", value, NULL);
    double real = PyFloat_AsDouble(value);
    if (real == -1 && PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_OverflowError))
        return -1;
    if ((real == -1 && PyErr_Occurred()) || became_infinite(value, real) ||
        !store_float(parameter, real, slot))
        return cw_parameter_refuse(parameter, PyExc_OverflowError, "a number within its range",
                                   value, "It would become infinity.");
    return 0;
}

// The bytes of a value that has a size of its own, or NULL with no exception if it has none.
static PyObject *bytes_of(PyObject *value, bool takes_numbers) {
    if (PyBytes_CheckExact(value) || PyByteArray_Check(value) ||
        cw_py_is_ctypes(value, "Structure") || cw_py_is_ctypes(value, "Union") ||
        cw_py_is_ctypes(value, "Array") ||
        (takes_numbers && cw_py_is_ctypes(value, "_SimpleCData")))
        return PyBytes_FromObject(value);
    // A complex number is a struct of two floats.
    if (!(takes_numbers
              ? PyArray_IsScalar(value, Generic)
              : PyArray_IsScalar(value, Void) || PyArray_IsScalar(value, ComplexFloating)))
        return NULL;
    PyArray_Descr *own = PyArray_DescrFromScalar(value);
    PyArray_Descr *native = own ? cw_py_dtype_for_device(own) : NULL;
    PyArrayObject *array =
        native ? (PyArrayObject *)PyArray_FromAny(value, native, 0, 0, NPY_ARRAY_FORCECAST, NULL)
               : NULL;
    PyObject *bytes =
        array ? PyBytes_FromStringAndSize(PyArray_BYTES(array), PyArray_NBYTES(array)) : NULL;
    Py_XDECREF(array);
    Py_XDECREF(own);
    return bytes;
}

static int pack_bytes(const cw_parameter *parameter, PyObject *value, void *slot) {
    bool is_struct = parameter->kind == CW_PARAMETER_STRUCT;
    PyObject *bytes = bytes_of(value, !is_struct);
    if (!bytes && PyErr_Occurred())
        return -1;
    Py_ssize_t size = bytes ? PyBytes_GET_SIZE(bytes) : -1;
    if (bytes && (size_t)size == parameter->size)
        memcpy(slot, PyBytes_AS_STRING(bytes), parameter->size);
    Py_XDECREF(bytes);
    if ((size_t)size == parameter->size)
        return 0;

    char takes[96], sized[96];
    PyOS_snprintf(takes, sizeof takes, "%s of exactly %zu bytes",
                  is_struct ? "a NumPy structured scalar, a ctypes structure or bytes" : "a value",
                  parameter->size);
    PyOS_snprintf(sized, sizeof sized, "That has %zd bytes.%s", size,
                  is_struct ? " For C's padding, make the dtype with align=True." : "");
    const char *advice = size >= 0   ? sized
                         : is_struct ? NULL
                                     : "Only the parameter's size is known, so that is ambiguous: "
                                       "pass a NumPy scalar, or use Kernel.with_signature().";
    return cw_parameter_refuse(parameter, PyExc_TypeError, takes, value, advice);
}

static int pack_integer_for_pointer(const cw_parameter *parameter, PyObject *value, void *slot) {
    if (is_numpy_integer(value))
        return pack_bytes(parameter, value, slot);
    return cw_parameter_refuse(parameter, PyExc_TypeError, "a pointer or a 64-bit integer", value,
                               "It could be either, so pass an array or a NumPy scalar such as "
                               "np.int64(n), or use Kernel.with_signature().");
}

int cw_value_pack(const cw_parameter *parameter, PyObject *value, void *slot) {
    switch (parameter->kind) {
    case CW_PARAMETER_FLOAT:
    case CW_PARAMETER_BFLOAT16:
        return pack_float(parameter, value, slot);
    case CW_PARAMETER_STRUCT:
    case CW_PARAMETER_UNKNOWN:
        return pack_bytes(parameter, value, slot);
    case CW_PARAMETER_INTEGER_OR_POINTER:
        return pack_integer_for_pointer(parameter, value, slot);
    default:
        return pack_integer(parameter, value, slot);
    }
}
