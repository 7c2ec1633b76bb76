// Running libnvvm. module.c gives the arguments and results.
#pragma once

#include "compilers/job.h"

PyObject *cw_nvvm_open(PyObject *module, PyObject *args);
PyObject *cw_nvvm_run(PyObject *module, PyObject *args);
