// Which argument goes to which parameter. A Columns, or a Texture of one, fills one for each leaf.
#pragma once

#include "py/arguments/signature.h"

// A tuple of all the arguments in the parameters' order. The last of the values have the `names`,
// which is a tuple.
PyObject *cw_binding_order(cw_signature *signature, PyObject *const *values, size_t count,
                           PyObject *names);
// Whether there is not just one value for each parameter.
bool cw_binding_needs_spreading(const cw_signature *signature, PyObject *const *values,
                                size_t count);
// A list with just one.
PyObject *cw_binding_spread(const cw_signature *signature, PyObject *const *values, size_t count);

// These take a tuple of arguments that has been packed.
// The position in it of the argument for the parameter of that name, or -1 with a TypeError.
Py_ssize_t cw_binding_find(cw_signature *signature, PyObject *values, PyObject *name);
// The same arguments, in containers of their own.
PyObject *cw_binding_copy(const cw_signature *signature, PyObject *values);
