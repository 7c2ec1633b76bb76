// Where one value goes: a parameter, or a field or an element within one.
#pragma once

#include "py/arguments/arguments.h"

struct cw_place {
    cw_arguments *arguments;
    cw_parameter *parameter;
    char *slot;
    const cw_place *outer;
    Py_ssize_t index; // of a parameter or an element; -1 for a field
    const char *path; // if set, it stands in for `outer` and `index`
};

// Each kind of argument is one function of this type, and a line in packing.c. It checks the
// value, packs it, and adds its arrays; or it gives CW_OTHER_KIND, and has done nothing.
typedef int cw_argument_kind(const cw_place *place, PyObject *value);
#define CW_OTHER_KIND 1

// Makes the array an operand, and passes its first element in `slot` unless that is NULL.
int cw_place_add_array(const cw_place *place, const cw_py_array *array, bool writes, void *slot);
// The part of that which tells a checked kernel its bounds. The array is NULL for None.
int cw_place_note_for_checks(const cw_place *place, const cw_py_array *array, bool writes,
                             const void *slot);

// Where the address of a pointer or a span goes.
static inline void *cw_place_address(const cw_place *place) {
    bool is_span = place->parameter->kind == CW_PARAMETER_SPAN;
    return place->slot + (is_span ? place->parameter->detail->parts->offset : 0);
}

// A copy that is good after the places around it have gone, for as long as the arguments are.
int cw_place_detach(const cw_place *place, cw_place *copy);
// As "job.inputs[2].scale".
PyObject *cw_place_path(const cw_place *place);
// The same with the kernel and the type.
PyObject *cw_place_label(const cw_place *place);

// Raises "<label> takes <takes>, but got <the value>. <advice>", and returns -1. The advice is a
// format for PyUnicode_FromFormat, or NULL.
CW_COLD int cw_place_refuse(const cw_place *place, PyObject *error, const char *takes,
                            PyObject *value, const char *advice, ...);
// For what may be deliberate. Warns likewise, once for each parameter, but raises TypeError for a
// checked kernel.
int cw_place_doubt(const cw_place *place, const char *takes, PyObject *value, const char *advice,
                   ...);
