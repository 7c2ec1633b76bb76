#include "py/base/ctypes.h"

// Only a module that is already imported can have instances about.
bool cw_py_is_instance(PyObject *object, const char *module, const char *class_name) {
    PyObject *imported = PyDict_GetItemString(PyImport_GetModuleDict(), module);
    PyObject *type = imported ? PyObject_GetAttrString(imported, class_name) : NULL;
    bool is = type && PyObject_IsInstance(object, type) == 1;
    PyErr_Clear();
    Py_XDECREF(type);
    return is;
}

bool cw_py_is_ctypes(PyObject *object, const char *class_name) {
    return cw_py_is_instance(object, "ctypes", class_name);
}

int cw_py_parse_address(PyObject *pointer, CUdeviceptr *address) {
    PyObject *value = NULL;
    if (PyLong_Check(pointer) ? !PyBool_Check(pointer) : PyArray_IsScalar(pointer, Integer))
        value = PyNumber_Index(pointer);
    else if (cw_py_is_ctypes(pointer, "c_void_p"))
        value = PyObject_GetAttrString(pointer, "value");
    else
        PyErr_Format(PyExc_TypeError, "an address is an integer or a ctypes.c_void_p, not %s",
                     Py_TYPE(pointer)->tp_name);
    if (!value)
        return -1;
    *address = value == Py_None ? 0 : PyLong_AsUnsignedLongLong(value);
    Py_DECREF(value);
    if (!PyErr_Occurred())
        return 0;
    PyErr_SetString(PyExc_OverflowError, "an address is from 0 to 2**64 - 1");
    return -1;
}
