// Objects of modules that cudawrap does not import, ctypes above all.
#pragma once

#include "py/base/common.h"

bool cw_py_is_instance(PyObject *object, const char *module, const char *class_name);
// Whether the object is an instance of the named class of ctypes.
bool cw_py_is_ctypes(PyObject *object, const char *class_name);
// Reads an integer or a ctypes.c_void_p.
int cw_py_parse_address(PyObject *pointer, CUdeviceptr *address);
