#include "py/arguments/array_argument.h"

#include "py/arguments/span_shape.h"
#include "py/arguments/type_check.h"
#include "py/array/mirror.h"
#include "py/array/strided.h"
#include "py/base/ctypes.h"

CW_COLD static int refuse_elsewhere(const cw_place *place, const cw_context *here,
                                    cw_py_array *array) {
    char takes[64];
    int there = cw_py_array_context(array)->ordinal;
    PyOS_snprintf(takes, sizeof takes, "an array on device %d, where it is launched",
                  here->ordinal);
    return cw_place_refuse(
        place, PyExc_ValueError, takes, (PyObject *)array,
        there == here->ordinal
            ? "That is in another context: launch there, or use .copy(device=...)."
            : "That is on device %d: launch inside `with a.device:`, or use .copy(device=%d).",
        there, here->ordinal);
}

int cw_array_argument_check_memory(const cw_place *place, cw_py_array *array) {
    const cw_resource *memory = &array->view.allocation->resource;
    const cw_context *here = place->arguments->call.stream->stream->context;
    if (memory->residence == CW_FREED)
        return cw_place_refuse(place, PyExc_ValueError, "a live array", (PyObject *)array,
                               "Its memory has been released by free().");
    return memory->context == here ? 0 : refuse_elsewhere(place, here, array);
}

// The fault that a misaligned array would cause ends CUDA for the process.
static int check_alignment(const cw_place *place, size_t mask, cw_py_array *array) {
    if ((cw_view_alignment(&array->view) & mask) == 0 || cw_py_array_size(array) == 0)
        return 0;
    char takes[64];
    PyOS_snprintf(takes, sizeof takes, "an array that is aligned to %zu bytes", mask + 1);
    return cw_place_refuse(place, PyExc_ValueError, takes, (PyObject *)array,
                           "That starts in the middle of an element: pass its .copy().");
}

static int pack(const cw_place *place, cw_py_array *array, bool any_strides) {
    const cw_parameter *pointer = cw_parameter_pointer(place->parameter);
    const cw_layout *layout = &array->view.layout;
    PyObject *value = (PyObject *)array;
    if (cw_type_check_elements(place, value, array->dtype, layout) ||
        cw_array_argument_check_memory(place, array))
        return -1;
    if (pointer != place->parameter) {
        if (cw_span_shape_pack(place, value, layout, array->writeable))
            return -1;
    } else if (!array->c_contiguous && !any_strides) {
        return cw_place_refuse(place, PyExc_ValueError, "a C-contiguous array", value,
                               "That is strided: pass its .copy(), or cudawrap.strided(view) "
                               "if the kernel is told the strides.");
    }
    if (check_alignment(place, pointer->alignment_mask, array))
        return -1;
    return cw_place_add_array(place, array, array->writeable && !pointer->readonly,
                              cw_place_address(place));
}

int cw_array_argument_pack(const cw_place *place, cw_py_array *array) {
    return pack(place, array, true);
}

cw_py_array *cw_array_argument_unwrap(PyObject *value) {
    if (cw_py_is_array(value))
        return (cw_py_array *)value;
    if (Py_IS_TYPE(value, &cw_py_strided_type))
        return ((cw_py_strided *)value)->array;
    return Py_IS_TYPE(value, &cw_py_mirror_type) ? ((cw_py_mirror *)value)->array : NULL;
}

int cw_array_argument(const cw_place *place, PyObject *value) {
    cw_py_array *array = cw_array_argument_unwrap(value);
    if (!array || !cw_parameter_takes_arrays(place->parameter))
        return CW_OTHER_KIND;
    return pack(place, array, Py_IS_TYPE(value, &cw_py_strided_type));
}

int cw_address_argument(const cw_place *place, PyObject *value) {
    if (!cw_parameter_takes_arrays(place->parameter))
        return CW_OTHER_KIND;
    if (place->parameter->kind == CW_PARAMETER_SPAN)
        return value == Py_None ? cw_span_shape_pack_empty(place) : CW_OTHER_KIND;
    CUdeviceptr address = 0;
    if (value != Py_None && !cw_py_is_ctypes(value, "c_void_p"))
        return CW_OTHER_KIND;
    if (value != Py_None && cw_py_parse_address(value, &address))
        return -1;
    memcpy(place->slot, &address, sizeof address);
    return value == Py_None ? cw_place_note_for_checks(place, NULL, false, place->slot) : 0;
}
