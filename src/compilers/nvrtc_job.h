// Running NVRTC. module.c gives the arguments and results.
#pragma once

#include "compilers/job.h"

PyObject *cw_nvrtc_open(PyObject *module, PyObject *args);
PyObject *cw_nvrtc_run(PyObject *module, PyObject *args);
