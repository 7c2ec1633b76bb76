// reads= and writes=: the arrays that a kernel reaches by raw address.
#pragma once

#include "py/arguments/arguments.h"

// Gives a pair of tuples, or leaves `declared` NULL if neither is given. Both may be NULL or None.
int cw_declared_operands_parse(PyObject *reads, PyObject *writes, PyObject **declared);
int cw_declared_operands_add(cw_arguments *arguments, PyObject *declared);
