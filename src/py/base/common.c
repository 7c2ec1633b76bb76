#include "py/base/common.h"

#include "core/base/task_queue.h"

static PyObject *look_up(const char *module, const char *name) {
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *found = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return found;
}

PyObject *cw_py_call(const char *module, const char *name, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    cw_py_module_lock_annotate();
    PyObject *function = arguments ? look_up(module, name) : NULL;
    PyObject *result = function ? PyObject_Call(function, arguments, NULL) : NULL;
    cw_py_module_lock_annotate();
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    return result;
}

PyObject *cw_py_take_exception(void) {
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback)
        PyException_SetTraceback(value, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

void cw_py_raise_exception(PyObject *exception) {
    if (exception)
        PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception,
                      PyException_GetTraceback(exception));
}

int cw_py_append(PyObject **list, PyObject *item) {
    if (item && !*list)
        *list = PyList_New(0);
    int status = item && *list ? PyList_Append(*list, item) : -1;
    Py_XDECREF(item);
    return status;
}

void cw_py_drop_from_any_thread(PyObject *const *objects, size_t count) {
    if (cw_queues_are_closed())
        return;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *raised = cw_py_take_exception();
    for (size_t i = 0; i < count; i++)
        Py_DECREF(objects[i]);
    cw_py_raise_exception(raised);
    PyGILState_Release(gil);
}

static PyObject *exception_for(const cw_error *error, PyObject *message) {
    const char *errors = "cudawrap._errors", *driver_error = "DriverError";
    switch (error->kind) {
    case CW_ERROR_HOST_MEMORY:
        return PyObject_CallOneArg(PyExc_MemoryError, message);
    case CW_ERROR_VALUE:
        return PyObject_CallOneArg(PyExc_ValueError, message);
    case CW_ERROR_KEY:
        return PyObject_CallOneArg(PyExc_KeyError, message);
    case CW_ERROR_BUFFER:
        return PyObject_CallOneArg(PyExc_BufferError, message);
    case CW_ERROR_STATE:
        return cw_py_call(errors, "Error", "(O)", message);
    case CW_ERROR_NO_DEVICE:
        driver_error = "NoDeviceError";
        break;
    case CW_ERROR_DEVICE_MEMORY:
        driver_error = "OutOfMemoryError";
        break;
    default:
        break;
    }
    return cw_py_call(errors, driver_error, "(Oiss)", message, error->code,
                      cw_driver_error_name(error->code), error->function);
}

void *cw_py_raise(void) {
    // A copy, since building the exception can run destructors that use the core.
    cw_error error = *cw_error_last();
    if (PyErr_Occurred())
        return NULL;
    PyObject *message = PyUnicode_DecodeFSDefault(error.message);
    PyObject *exception = message ? exception_for(&error, message) : NULL;
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_XDECREF(message);
    return NULL;
}

PyObject *cw_py_freeze(PyObject *iterable, const char *expected) {
    PyObject *items = PySequence_Fast(iterable, expected);
    if (items)
        Py_SETREF(items, PySequence_Tuple(items));
    return items;
}
