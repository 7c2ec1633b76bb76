// A kernel's parameters, and where a call's arguments are packed.
#pragma once

#include "py/arguments/parameter.h"

// What a call has room for without allocating.
#define CW_INLINE_BYTES 1024
#define CW_INLINE_OPERANDS 32

typedef struct {
    cw_parameter *parameters;
    size_t parameter_count, packed_size;
    bool may_be_plain;       // so a call may take the short way
    bool is_checked;         // so what is doubtful raises
    PyObject *kernel, *name; // both borrowed
    PyObject *keywords;      // NULL until needed; then the names, and a dict of their positions
} cw_signature;

// Reads a tuple of the compiler's records. Whether this succeeds or not, it must be cleared.
int cw_signature_init(cw_signature *signature, PyObject *kernel, PyObject *name, PyObject *records);
void cw_signature_clear(cw_signature *signature);

// Gives the parameter its detail, for which the source may be compiled again.
int cw_signature_refine(cw_signature *signature, size_t index);
// The position of the parameter of that name, or -1 with a TypeError.
Py_ssize_t cw_signature_find(cw_signature *signature, PyObject *name);

// As "saxpy: parameter 2 (float* x)".
PyObject *cw_signature_label(const cw_signature *signature, size_t index);
// Raises TypeError about a wrong number of arguments, and returns -1.
int cw_signature_refuse_count(const cw_signature *signature, size_t given, size_t first_missing);
