#include "py/base/conversion.h"

#include <fenv.h>
#include <numpy/ufuncobject.h>

#include "core/casts/narrow_casts.h"

static int type_of(const PyArray_Descr *dtype) {
    return PyDataType_ISNUMBER(dtype) ? cw_cast_type(dtype->kind, (size_t)PyDataType_ELSIZE(dtype))
                                      : -1;
}

static const char *name_in_ml_dtypes(const PyArray_Descr *dtype) {
    static const char package[] = "ml_dtypes.";
    const char *name = dtype->typeobj->tp_name;
    return strncmp(name, package, sizeof package - 1) == 0 ? name + sizeof package - 1 : "";
}

// A narrow float goes by way of a float or a double that holds the source exactly.
static bool find_casts(const PyArray_Descr *from, const PyArray_Descr *to, cw_cast casts[2]) {
    int source = type_of(from), target = type_of(to);
    int as_float = cw_cast_type('f', sizeof(float)), as_double = cw_cast_type('f', sizeof(double));
    size_t count = 0;
    casts[1] = (cw_cast){0};
    if (source < 0) {
        if (!(casts[count++] = cw_narrow_cast_to_float(name_in_ml_dtypes(from))).loop)
            return false;
        source = as_float;
    }
    if (target >= 0) {
        if (source != target)
            casts[count++] = cw_cast_find(source, target);
        return count != 0;
    }
    if (PyDataType_ISINTEGER(from) && PyDataType_ELSIZE(from) == sizeof(int64_t))
        return false;
    if (source != as_float && source != as_double)
        casts[count++] = cw_cast_find(source, as_double);
    return (casts[count] = cw_narrow_cast_from(source != as_float, name_in_ml_dtypes(to))).loop;
}

bool cw_py_conversion_exists(PyArray_Descr *from, PyArray_Descr *to) {
    cw_cast casts[2];
    return from->type_num != to->type_num && find_casts(from, to, casts);
}

int cw_py_conversion_begin(cw_conversion *conversion, PyArray_Descr *from, PyArray_Descr *to,
                           bool upload, atomic_int *raised) {
    *conversion = (cw_conversion){.host_itemsize = (size_t)PyDataType_ELSIZE(upload ? from : to),
                                  .device_itemsize = (size_t)PyDataType_ELSIZE(upload ? to : from),
                                  // ml_dtypes does not warn of what its types can't hold.
                                  .raised = type_of(to) < 0 ? NULL : raised};
    find_casts(from, to, conversion->casts);
    if (!PyDataType_ISCOMPLEX(from))
        return 0;
    // NumPy has its say about one number.
    PyObject *zero = PyArray_Zeros(0, NULL, (PyArray_Descr *)Py_NewRef(from), 0);
    PyObject *cast =
        zero ? PyArray_CastToType((PyArrayObject *)zero, (PyArray_Descr *)Py_NewRef(to), 0) : NULL;
    Py_XDECREF(zero);
    Py_XDECREF(cast);
    return cast ? 0 : -1;
}

int cw_py_conversion_report(int raised) {
    int errors = (raised & FE_OVERFLOW ? NPY_FPE_OVERFLOW : 0) |
                 (raised & FE_UNDERFLOW ? NPY_FPE_UNDERFLOW : 0) |
                 (raised & FE_INVALID ? NPY_FPE_INVALID : 0);
    if (!errors)
        return 0;
    return PyUFunc_ImportUFuncAPI() < 0 ? -1 : PyUFunc_GiveFloatingpointErrors("cast", errors);
}
