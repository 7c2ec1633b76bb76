#include "py/arguments/arguments.h"

#include "core/order/hold.h"
#include "py/array/create.h"

int cw_arguments_reserve(cw_arguments *arguments) {
    cw_launch *launch = &arguments->launch;
    cw_call *call = &arguments->call;
    if (launch->access_count < call->operand_room)
        return 0;
    size_t room = 2 * call->operand_room;
    cw_relocation *relocations =
        PyMem_Malloc(room * sizeof(cw_relocation) + (room + 1) * sizeof(cw_access));
    if (!relocations)
        return cw_py_check(CW_FAIL_NO_MEMORY());
    launch->relocations =
        memcpy(relocations, launch->relocations, launch->relocation_count * sizeof(cw_relocation));
    launch->accesses =
        memcpy(relocations + room, launch->accesses, launch->access_count * sizeof(cw_access));
    PyMem_Free(call->operand_heap);
    call->operand_heap = relocations;
    call->operand_room = room;
    return 0;
}

cw_py_array *cw_arguments_allocate(cw_arguments *arguments, const cw_layout *like,
                                   PyArray_Descr *dtype) {
    cw_py_request request = {.stream = (PyObject *)arguments->call.stream};
    cw_py_stream *stream = NULL;
    cw_layout shape = {.ndim = like->ndim, .shape = like->shape};
    cw_py_array *array = cw_py_array_create(&shape, dtype, CW_MEMORY_DEVICE, &request, &stream);
    Py_XDECREF(stream);
    return cw_arguments_keep(arguments, array) ? NULL : array;
}

static void unhold_all(const cw_vector *held) {
    for (size_t i = 0; i < held->count; i++)
        cw_resource_unhold(CW_ITEMS(held, cw_resource *)[i]);
}

CW_APART void cw_arguments_release(cw_arguments *arguments) {
    cw_call *call = &arguments->call;
    if (call->held.count)
        CW_DO(unhold_all(&call->held));
    Py_XDECREF(call->producers);
    Py_XDECREF(call->kept);
    free(call->hosts.items);
    free(call->tables.items);
    free(call->visible.items);
    free(call->held.items);
    free(call->checked.items);
    Py_XDECREF(call->descriptions);
    PyMem_Free(call->value_heap);
    PyMem_Free(call->operand_heap);
}
