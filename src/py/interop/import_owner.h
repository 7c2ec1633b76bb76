// What an imported array and its views keep the owner of their memory by.
#pragma once

#include "py/base/common.h"

extern PyTypeObject cw_py_import_owner_type;

PyObject *cw_py_import_owner_new(cw_access bytes, PyObject *owner);
