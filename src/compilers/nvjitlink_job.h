// Running nvJitLink. module.c gives the arguments and results.
#pragma once

#include "compilers/job.h"

PyObject *cw_nvjitlink_open(PyObject *module, PyObject *args);
PyObject *cw_nvjitlink_run(PyObject *module, PyObject *args);
