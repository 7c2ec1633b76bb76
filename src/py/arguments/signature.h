// A kernel's parameters, and where a call's arguments are packed.
#pragma once

#include "py/arguments/parameter.h"

typedef struct {
    PyObject *kernel, *name; // both borrowed, for errors
    cw_parameter *parameters;
    size_t parameter_count, packed_size;
} cw_signature;

// Reads a tuple of the compiler's records. Whether this succeeds or not, it must be cleared.
int cw_signature_init(cw_signature *signature, PyObject *kernel, PyObject *name, PyObject *records);
void cw_signature_clear(cw_signature *signature);
// Raises TypeError about a wrong number of arguments, and returns -1.
int cw_signature_refuse_count(const cw_signature *signature, size_t given);
