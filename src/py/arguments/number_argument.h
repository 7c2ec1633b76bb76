// Integers and floats as arguments.
#pragma once

#include <float.h>
#include <math.h>

#include "py/arguments/place.h"

// It is the only kind for a parameter that is a number, but for a texture's handle.
int cw_number_argument(const cw_place *place, PyObject *value);

bool cw_number_argument_is_real(PyObject *value);

// Packs a Python float or int that plainly fits, and declines all else.
static inline bool cw_number_argument_pack_plain(const cw_parameter *parameter, PyObject *value,
                                                 void *slot) {
    if (PyFloat_CheckExact(value) && parameter->kind == CW_PARAMETER_FLOAT) {
        double real = PyFloat_AS_DOUBLE(value);
        if (parameter->size == sizeof(double))
            memcpy(slot, &real, sizeof(double));
        else if (parameter->size == sizeof(float) && fabs(real) <= FLT_MAX)
            memcpy(slot, &(float){(float)real}, sizeof(float));
        else
            return false;
        return true;
    }
    if (!PyLong_CheckExact(value) || parameter->kind > CW_PARAMETER_UNSIGNED ||
        (parameter->size != 4 && parameter->size != 8))
        return false;
    int overflow = 0;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (parameter->size == 4)
        memcpy(slot, &number, 4);
    else
        memcpy(slot, &number, 8);
    return number >= 0 && number <= INT32_MAX;
}
