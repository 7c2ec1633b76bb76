// A kernel's parameter, and the checks that an argument for it must pass.
#pragma once

#include "py/base/common.h"

typedef enum {
    CW_PARAMETER_SIGNLESS,
    CW_PARAMETER_SIGNED,
    CW_PARAMETER_UNSIGNED,
    CW_PARAMETER_BOOL,
    CW_PARAMETER_FLOAT,
    CW_PARAMETER_BFLOAT16,
    CW_PARAMETER_POINTER,
    CW_PARAMETER_STRUCT,
    CW_PARAMETER_INTEGER_OR_POINTER,
    CW_PARAMETER_UNKNOWN,
} cw_parameter_kind;

typedef struct {
    cw_parameter_kind kind;
    size_t size, offset; // in the buffer of packed arguments
    // 'f' float, 'B' bfloat16, 'i' signed, 'u' unsigned, 'n' signless, 'b' bool; 0 takes any.
    char pointee;
    int pointee_size;
    uint32_t number_types; // a bit for each of NumPy's type numbers that an array for it may have
    bool readonly;
    PyObject *label; // how errors name it and its kernel
} cw_parameter;

// Reads one of the compiler's parameter records.
int cw_parameter_init(cw_parameter *parameter, PyObject *record, PyObject *kernel_name,
                      Py_ssize_t index);

// Raises "<label> takes <takes>, but got <the value>. <advice>", and returns -1.
CW_COLD int cw_parameter_refuse(const cw_parameter *parameter, PyObject *error, const char *takes,
                                PyObject *value, const char *advice);
// Raises if the dtype of `value` contradicts the pointee type.
int cw_parameter_check_dtype(const cw_parameter *parameter, PyArray_Descr *dtype, PyObject *value);

// Whether it is a pointer, and the dtype is a kind of number that it is known to take.
static inline bool cw_parameter_takes_numbers(const cw_parameter *parameter,
                                              const PyArray_Descr *dtype) {
    return (unsigned)dtype->type_num <= NPY_HALF && parameter->number_types >> dtype->type_num & 1;
}
