// Device.
#pragma once

#include "py/base/common.h"

typedef struct {
    PyObject_HEAD
    int ordinal;
} cw_py_device;

extern PyTypeObject cw_py_device_type;

// Starts the driver if need be.
int cw_py_init_driver(void);
// Gives the ordinal, or -1 if there is no such device.
int cw_py_check_ordinal(Py_ssize_t ordinal);
// The one Device with this ordinal.
PyObject *cw_py_device_at(int ordinal);
// Starts it if need be.
cw_context *cw_py_primary_context(int ordinal);
