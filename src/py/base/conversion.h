// Which changes of dtype a transfer can make as it goes, and NumPy's warnings about them.
#pragma once

#include "core/host/convert.h"
#include "py/base/common.h"

// Whether they are different types of number that a transfer can convert. Never raises.
bool cw_py_conversion_exists(PyArray_Descr *from, PyArray_Descr *to);
// For types that it exists for. Warns as NumPy does if imaginary parts will be dropped.
int cw_py_conversion_begin(cw_conversion *conversion, PyArray_Descr *from, PyArray_Descr *to,
                           bool upload, atomic_int *raised);
// Warns of what the loops met, or raises, as np.errstate says.
int cw_py_conversion_report(int raised);
