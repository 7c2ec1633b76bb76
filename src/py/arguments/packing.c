#include "py/arguments/packing.h"

#include "py/arguments/foreign_argument.h"
#include "py/arguments/host_argument.h"
#include "py/arguments/texture_argument.h"
#include "py/arguments/value_argument.h"
#include "py/array/columns.h"
#include "py/array/mirror.h"
#include "py/array/strided.h"
#include "py/base/ctypes.h"

CW_COLD static int refuse_elsewhere(const cw_parameter *parameter, const cw_context *here,
                                    const cw_py_array *array) {
    char takes[64], advice[160];
    int there = cw_py_array_context(array)->ordinal;
    PyOS_snprintf(takes, sizeof takes, "an array on device %d, where it is launched",
                  here->ordinal);
    if (there == here->ordinal)
        PyOS_snprintf(advice, sizeof advice,
                      "That is in another context: launch there, or use .copy(device=...).");
    else
        PyOS_snprintf(advice, sizeof advice,
                      "That is on device %d: launch inside `with a.device:`, or use "
                      ".copy(device=%d).",
                      there, here->ordinal);
    return cw_parameter_refuse(parameter, PyExc_ValueError, takes, (PyObject *)array, advice);
}

// The fault that a misaligned array would cause ends CUDA for the process.
static bool is_aligned(const cw_parameter *parameter, const cw_py_array *array) {
    return !parameter->pointee ||
           (cw_view_alignment(&array->view) & (size_t)(parameter->pointee_size - 1)) == 0;
}

static int pack_array(cw_arguments *arguments, const cw_parameter *parameter, cw_py_array *array,
                      bool any_strides, CUdeviceptr *slot) {
    const cw_allocation *allocation = array->view.allocation;
    const cw_context *here = arguments->stream->stream->context;
    PyObject *value = (PyObject *)array;
    if (cw_parameter_check_dtype(parameter, array->dtype, value))
        return -1;
    if (allocation->resource.residence == CW_FREED)
        return cw_parameter_refuse(parameter, PyExc_ValueError, "a live array", value,
                                   "Its memory has been released by free().");
    if (allocation->resource.context != here)
        return refuse_elsewhere(parameter, here, array);
    if (!array->c_contiguous && !any_strides)
        return cw_parameter_refuse(parameter, PyExc_ValueError, "a C-contiguous array", value,
                                   "That is strided: pass its .copy(), or cudawrap.strided(view) "
                                   "if the kernel is told the strides.");
    if (!is_aligned(parameter, array))
        return cw_parameter_refuse(parameter, PyExc_ValueError, "an aligned array", value,
                                   "That starts in the middle of an element: pass its .copy().");
    cw_arguments_add_array(arguments, array, array->writeable && !parameter->readonly, slot);
    return 0;
}

// Gives 1 if the value is no kind of pointer.
static int pack_pointer(cw_arguments *arguments, const cw_parameter *parameter, PyObject *value,
                        CUdeviceptr *slot) {
    if (cw_py_is_array(value))
        return pack_array(arguments, parameter, (cw_py_array *)value, false, slot);
    if (Py_IS_TYPE(value, &cw_py_strided_type))
        return pack_array(arguments, parameter, ((cw_py_strided *)value)->array, true, slot);
    if (Py_IS_TYPE(value, &cw_py_mirror_type))
        return pack_array(arguments, parameter, ((cw_py_mirror *)value)->array, false, slot);
    if (value == Py_None) {
        *slot = 0;
        return 0;
    }
    if (PyArray_Check(value))
        return cw_host_arguments_add(arguments, parameter, (PyArrayObject *)value, slot);
    if (PyLong_Check(value) || PyFloat_Check(value) || PyArray_IsScalar(value, Generic))
        return 1;
    if (cw_py_is_ctypes(value, "c_void_p"))
        return cw_py_parse_address(value, slot);
    cw_py_array *imported = NULL;
    int state = cw_foreign_arguments_import(arguments, parameter, value, &imported);
    return state ? state : pack_array(arguments, parameter, imported, false, slot);
}

static const char *advice_for(PyObject *no_pointer) {
    if (PyLong_Check(no_pointer))
        return "If that is an address, pass ctypes.c_void_p(address).";
    if (PyList_Check(no_pointer))
        return "Make one with to_device(x, dtype).";
    if (PyObject_HasAttrString(no_pointer, "__dlpack__"))
        return "That is in host memory: upload it with asarray(x).";
    return NULL;
}

static int pack_one(cw_arguments *arguments, const cw_parameter *parameter, PyObject *value,
                    void *slot) {
    if (Py_IS_TYPE(value, &cw_py_texture_type))
        return cw_arguments_add_texture(arguments, parameter, (cw_py_texture *)value, slot);
    bool may_be_pointer =
        parameter->kind == CW_PARAMETER_POINTER ||
        (parameter->kind >= CW_PARAMETER_INTEGER_OR_POINTER && parameter->size == sizeof(void *));
    int state = may_be_pointer ? pack_pointer(arguments, parameter, value, slot) : 1;
    if (state != 1)
        return state;
    if (parameter->kind != CW_PARAMETER_POINTER)
        return cw_value_pack(parameter, value, slot);
    return cw_parameter_refuse(parameter, PyExc_TypeError, "an array", value, advice_for(value));
}

static size_t bytes_needed(const cw_signature *signature) {
    // A texture takes two accesses, and the module one.
    return signature->packed_size + sizeof(cw_access) +
           signature->parameter_count *
               (2 * sizeof(cw_access) + sizeof(cw_relocation) + sizeof(void *));
}

// Carves the tables out of the block, after the values.
static void lay_out(cw_arguments *arguments, const cw_signature *signature, char *block) {
    cw_launch *launch = &arguments->launch;
    launch->parameters = (void **)(block + signature->packed_size);
    launch->relocations = (cw_relocation *)(launch->parameters + signature->parameter_count);
    launch->accesses = (cw_access *)(launch->relocations + signature->parameter_count);
    launch->access_count = launch->relocation_count = 0;
}

CW_APART static int pack_any(cw_arguments *arguments, const cw_signature *signature,
                             PyObject *const *values, size_t count) {
    bool spreads = count != signature->parameter_count;
    for (size_t i = 0; i < count; i++)
        spreads |= cw_py_is_columns(values[i]) || Py_IS_TYPE(values[i], &cw_py_texture_type);
    if (spreads && !(values = cw_arguments_spread(arguments, signature, values, count)))
        return -1;
    char *block = arguments->room;
    if (bytes_needed(signature) > sizeof arguments->room &&
        !(block = arguments->heap = PyMem_Malloc(bytes_needed(signature))))
        return cw_py_check(CW_FAIL_NO_MEMORY());
    lay_out(arguments, signature, block);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const cw_parameter *parameter = &signature->parameters[i];
        void *slot = arguments->launch.parameters[i] = block + parameter->offset;
        if (pack_one(arguments, parameter, values[i], slot))
            return -1;
    }
    return arguments->host_arrays ? cw_host_arguments_upload(arguments) : 0;
}

static bool is_plain_array(const cw_parameter *parameter, const cw_py_array *array,
                           const cw_context *context) {
    return cw_parameter_takes_numbers(parameter, array->dtype) && array->c_contiguous &&
           cw_py_array_context(array) == context &&
           array->view.allocation->resource.residence != CW_FREED && is_aligned(parameter, array);
}

// Most calls pass only numbers and Arrays of numbers that plainly fit. This declines all others.
static bool pack_plain(cw_arguments *arguments, const cw_signature *signature,
                       PyObject *const *values, size_t count) {
    if (count != signature->parameter_count || bytes_needed(signature) > sizeof arguments->room)
        return false;
    lay_out(arguments, signature, arguments->room);
    const cw_context *context = arguments->stream->stream->context;
    const cw_parameter *parameter = signature->parameters;
    void **slots = arguments->launch.parameters;
    for (size_t i = 0; i < count; i++, parameter++) {
        void *slot = slots[i] = arguments->room + parameter->offset;
        const cw_py_array *array = (cw_py_array *)values[i];
        if (!cw_py_is_array(values[i])) {
            if (!cw_value_pack_plain(parameter, values[i], slot))
                return false;
        } else if (is_plain_array(parameter, array, context)) {
            cw_arguments_add_array(arguments, array, array->writeable && !parameter->readonly,
                                   slot);
        } else {
            return false;
        }
    }
    return true;
}

int cw_arguments_pack(cw_arguments *arguments, const cw_signature *signature, cw_py_stream *stream,
                      PyObject *const *values, size_t count) {
    arguments->stream = stream;
    arguments->kept = arguments->host_arrays = arguments->producers = NULL;
    arguments->heap = NULL;
    return pack_plain(arguments, signature, values, count)
               ? 0
               : pack_any(arguments, signature, values, count);
}

int cw_arguments_finish(cw_arguments *arguments) {
    if (arguments->producers && cw_foreign_arguments_hand_back(arguments))
        return -1;
    return arguments->host_arrays ? cw_host_arguments_download(arguments) : 0;
}
