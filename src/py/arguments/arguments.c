#include "py/arguments/arguments.h"

void cw_arguments_add_array(cw_arguments *arguments, const cw_py_array *array, bool writes,
                            CUdeviceptr *slot) {
    cw_launch *launch = &arguments->launch;
    *slot = array->view.offset;
    launch->accesses[launch->access_count++] = cw_py_array_access(array, writes);
    launch->relocations[launch->relocation_count++] =
        (cw_relocation){slot, &array->view.allocation->resource};
}

void cw_arguments_clear(cw_arguments *arguments) {
    Py_XDECREF(arguments->host_arrays);
    Py_XDECREF(arguments->producers);
    Py_XDECREF(arguments->kept);
    if (arguments->heap)
        PyMem_Free(arguments->heap);
}
