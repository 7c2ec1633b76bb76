// `_compilers`, the module through which the compile server calls NVIDIA's compilers.
//
// The compilers crash and hang on bad input, so only that child process loads this module. Each
// call is a whole job and returns (failure, output, log, ...), where `failure` is None or the
// library's name for its status. Jobs drop the GIL, so that the server can watch its parent.
#include "compilers/nvjitlink_job.h"
#include "compilers/nvrtc_job.h"
#include "compilers/nvvm_job.h"
#include "sys/machine.h"

static PyObject *available_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromSize_t(cw_machine_available_memory());
}

static PyMethodDef methods[] = {
    {"open_nvvm", cw_nvvm_open, METH_VARARGS, "open_nvvm(path) -> version, then IR version"},
    {"open_nvrtc", cw_nvrtc_open, METH_VARARGS, "open_nvrtc(path) -> version"},
    {"open_nvJitLink", cw_nvjitlink_open, METH_VARARGS, "open_nvJitLink(path) -> version"},
    {"nvvm", cw_nvvm_run, METH_VARARGS,
     "nvvm(((name, data, lazy), ...), options, verify_only) -> (failure, output, log)"},
    {"nvrtc", cw_nvrtc_run, METH_VARARGS,
     "nvrtc(name, text, options, expressions, lto) -> (failure, output, log, lowered names)"},
    {"nvJitLink", cw_nvjitlink_run, METH_VARARGS,
     "nvJitLink(((name, data, kind), ...), options, want_ptx) -> (failure, output, errors, log)"},
    {"available_memory", available_memory, METH_NOARGS, "available_memory() -> bytes"},
    {0},
};

static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED}, // only one thread calls it
#endif
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_compilers",
                                 .m_methods = methods, .m_slots = slots};

PyMODINIT_FUNC PyInit__compilers(void) {
    return PyModuleDef_Init(&definition);
}
