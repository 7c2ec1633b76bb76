#include "py/arguments/foreign_argument.h"

#include "core/interop/foreign_sync.h"
#include "py/interop/imports.h"

// The exporter's own error says what is wrong, but not with which argument.
static int name_argument(const cw_parameter *parameter) {
    PyObject *raised = cw_py_take_exception();
    PyObject *noted =
        PyObject_CallMethod(raised, "add_note", "N",
                            PyUnicode_FromFormat("%U could not be imported", parameter->label));
    Py_XDECREF(noted);
    cw_py_raise_exception(raised);
    return -1;
}

int cw_foreign_arguments_import(cw_arguments *arguments, const cw_parameter *parameter,
                                PyObject *value, cw_py_array **array) {
    cw_py_import import;
    int state = cw_py_import_for_launch(value, arguments->stream, &import);
    if (state)
        return state < 0 ? name_argument(parameter) : state;
    *array = import.array;
    int status = cw_py_append(&arguments->kept, (PyObject *)import.array);
    if (status == 0 && import.producer && import.producer != arguments->stream)
        status =
            cw_py_append(&arguments->producers, PyTuple_Pack(2, import.array, import.producer));
    Py_XDECREF(import.producer);
    if (status == 0 && !import.array->c_contiguous)
        return cw_parameter_refuse(parameter, PyExc_ValueError, "a C-contiguous array", value,
                                   "That is strided: pass a contiguous copy, or "
                                   "cudawrap.strided(cudawrap.asarray(x)) if the kernel is told "
                                   "the strides.");
    return status;
}

int cw_foreign_arguments_hand_back(cw_arguments *arguments) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(arguments->producers); i++) {
        PyObject *pair = PyList_GET_ITEM(arguments->producers, i);
        // Even if the kernel only reads, the producer may write next.
        cw_access access = cw_py_array_access((cw_py_array *)PyTuple_GET_ITEM(pair, 0), true);
        cw_stream *producer = ((cw_py_stream *)PyTuple_GET_ITEM(pair, 1))->stream;
        if (CW_RUN(cw_foreign_order_stream(access, producer)))
            return -1;
    }
    return 0;
}
