// Arguments that are passed by value: numbers and structs.
#pragma once

#include <float.h>
#include <math.h>

#include "py/arguments/parameter.h"

// Packs a Python float or int that plainly fits, and declines all else.
static inline bool cw_value_pack_plain(const cw_parameter *parameter, PyObject *value, void *slot) {
    if (PyFloat_CheckExact(value) && parameter->kind == CW_PARAMETER_FLOAT) {
        double real = PyFloat_AS_DOUBLE(value);
        if (parameter->size == sizeof(double))
            *(double *)slot = real;
        else if (parameter->size == sizeof(float) && fabs(real) <= FLT_MAX)
            *(float *)slot = (float)real;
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
        *(int32_t *)slot = (int32_t)number;
    else
        *(int64_t *)slot = number;
    return number >= 0 && number <= INT32_MAX;
}

// Writes the parameter's bytes to `slot`, or raises. Not for pointers.
int cw_value_pack(const cw_parameter *parameter, PyObject *value, void *slot);
