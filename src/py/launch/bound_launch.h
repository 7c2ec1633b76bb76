// A Launch with its arguments packed, which a benchmark runs many times.
#pragma once

#include "py/base/common.h"

extern PyTypeObject cw_py_bound_launch_type;

// Adds Launch.benchmark.
void cw_py_launch_add_benchmark(void);
