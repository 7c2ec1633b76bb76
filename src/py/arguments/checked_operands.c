#include "py/arguments/checked_operands.h"

#include "core/launch/check_state.h"

static bool is_in_a_table(const cw_arguments *arguments, const void *slot) {
    size_t size = arguments->call.signature->packed_size;
    return slot && (uintptr_t)slot - (uintptr_t)arguments->launch.parameters[0] >= size;
}

int cw_checked_operands_add(cw_arguments *arguments, PyObject *path, const cw_py_array *array,
                            bool writes, const void *slot) {
    cw_call *call = &arguments->call;
    cw_check_operand operand = {.slot = slot, .is_listed = is_in_a_table(arguments, slot)};
    size_t itemsize = 0, count = 0;
    if (array) {
        const cw_view *view = &array->view;
        size_t begin = cw_layout_span(&view->layout, view->offset, false).begin;
        operand.access = cw_py_array_access(array, writes);
        operand.first = view->offset - begin;
        // Another library's array may go on past the range that the driver knows.
        operand.room = view->allocation->is_imported ? 0 : view->allocation->size - begin;
        itemsize = view->layout.itemsize;
        count = cw_py_array_size(array);
    }
    PyObject *description = Py_BuildValue("(Nkkkk)", path, itemsize, count, operand.first,
                                          cw_access_size(operand.access));
    return cw_py_append(&call->descriptions, description)
               ? -1
               : cw_py_check(cw_vector_append(&call->checked, &operand, sizeof operand));
}
