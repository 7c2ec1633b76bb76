#include "py/arguments/struct_argument.h"

#include "py/arguments/bytes_argument.h"
#include "py/arguments/number_argument.h"

static bool is_array(const cw_parameter *parameter) {
    return parameter->kind == CW_PARAMETER_ARRAY || parameter->kind == CW_PARAMETER_TEXT;
}

static Py_ssize_t count_parts(const cw_parameter *parameter) {
    const cw_parameter_detail *detail = parameter->detail;
    return (Py_ssize_t)(is_array(parameter) ? detail->length : detail->part_count);
}

// Takes over the tuple, which has a value for each part, or is NULL. It is kept, since another
// thread may take an array out of the caller's container before the launch is queued.
static int pack_parts(const cw_place *place, PyObject *values) {
    cw_arguments *arguments = place->arguments;
    if (!values || cw_arguments_keep(arguments, values))
        return -1;
    cw_parameter *parts = place->parameter->detail->parts;
    bool has_fields = !is_array(place->parameter);
    memset(place->slot, 0, place->parameter->size);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(values); i++) {
        cw_parameter *part = has_fields ? &parts[i] : parts;
        char *slot = place->slot + (has_fields ? part->offset : (size_t)i * part->size);
        PyObject *value = PyTuple_GET_ITEM(values, i);
        if (!cw_number_argument_pack_plain(part, value, slot) &&
            arguments->call.pack(
                &(cw_place){arguments, part, slot, place, has_fields ? -1 : i, NULL}, value))
            return -1;
    }
    return 0;
}

CW_COLD static int refuse_length(const cw_place *place, PyObject *value, Py_ssize_t length) {
    return cw_place_refuse(
        place, place->parameter->kind == CW_PARAMETER_STRUCT ? PyExc_TypeError : PyExc_ValueError,
        place->parameter->detail->takes, value, "That has %zd item%s.", length,
        length == 1 ? "" : "s");
}

static int pack_sequence(const cw_place *place, PyObject *value) {
    Py_ssize_t count = count_parts(place->parameter), length = PySequence_Size(value);
    if (length < 0) {
        PyErr_Clear();
        return CW_OTHER_KIND;
    }
    if (length != count)
        return refuse_length(place, value, length);
    PyObject *values = PySequence_Tuple(value);
    if (!values || (length = PyTuple_GET_SIZE(values)) == count)
        return pack_parts(place, values);
    Py_DECREF(values);
    return refuse_length(place, value, length);
}

static bool is_named(const cw_parameter *field, PyObject *key) {
    return PyUnicode_Check(key) && (PyUnicode_Compare(key, field->name) == 0 ||
                                    PyUnicode_Compare(key, field->detail->alias) == 0);
}

// Says what is wrong with the keys. `missing` is a field that has none, or NULL.
CW_COLD static int refuse_keys(const cw_place *place, PyObject *value, PyObject *dict,
                               const cw_parameter *missing) {
    const cw_parameter_detail *detail = place->parameter->detail;
    PyObject *key = NULL, *unknown = NULL, *twice = NULL;
    for (Py_ssize_t next = 0; !unknown && PyDict_Next(dict, &next, &key, NULL);) {
        const cw_parameter *field = detail->parts, *end = field + detail->part_count;
        while (field < end && !is_named(field, key))
            field++;
        if (field == end)
            unknown = Py_NewRef(key);
        else if (PyUnicode_Compare(key, field->name) != 0)
            twice = field->name;
    }
    const char *advice = missing && unknown ? "That lacks %R, and there is no field %R."
                         : missing          ? "That lacks %R."
                         : unknown          ? "There is no field %R."
                                            : "That has the field %R twice.";
    PyObject *first = missing ? missing->name : unknown ? unknown : twice;
    cw_place_refuse(place, PyExc_TypeError, detail->takes, value, advice, first ? first : Py_None,
                    unknown);
    Py_XDECREF(unknown);
    return -1;
}

// The dict has the fields of `value`, which errors speak of.
static int pack_dict(const cw_place *place, PyObject *value, PyObject *dict) {
    const cw_parameter *fields = place->parameter->detail->parts;
    Py_ssize_t count = count_parts(place->parameter);
    PyObject *values = PyTuple_New(count);
    for (Py_ssize_t i = 0; values && i < count; i++) {
        PyObject *item = PyDict_GetItemWithError(dict, fields[i].name);
        if (!item && !PyErr_Occurred())
            item = PyDict_GetItemWithError(dict, fields[i].detail->alias);
        if (!item && !PyErr_Occurred())
            refuse_keys(place, value, dict, &fields[i]);
        PyTuple_SET_ITEM(values, i, Py_XNewRef(item));
        if (!item)
            Py_CLEAR(values);
    }
    if (values && PyDict_GET_SIZE(dict) != count) {
        Py_DECREF(values);
        return refuse_keys(place, value, dict, NULL);
    }
    return pack_parts(place, values);
}

static PyObject *ask_field_names(const cw_parameter *Py_UNUSED(parameter), PyObject *class) {
    return cw_py_call("cudawrap._parameters", "field_names", "(O)", class);
}

// `names` is a tuple of its attributes, or None for a mapping.
static int pack_object(const cw_place *place, PyObject *value, PyObject *names) {
    PyObject *dict = PyDict_New();
    int status = !dict || (names == Py_None && PyDict_Merge(dict, value, 1));
    for (Py_ssize_t i = 0; status == 0 && names != Py_None && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i), *item = PyObject_GetAttr(value, name);
        status = !item || PyDict_SetItem(dict, name, item);
        Py_XDECREF(item);
    }
    status = status ? -1 : pack_dict(place, value, dict);
    Py_XDECREF(dict);
    return status;
}

// A dataclass, a named tuple or a mapping.
static int pack_named(const cw_place *place, PyObject *value) {
    PyObject *names = cw_parameter_ask(place->parameter, &place->parameter->detail->field_names,
                                       (PyObject *)Py_TYPE(value), ask_field_names);
    if (!names)
        return -1;
    int state = names != Py_None || PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_MAPPING)
                    ? pack_object(place, value, names)
                    : CW_OTHER_KIND;
    Py_DECREF(names);
    return state;
}

static bool is_complex_for(const cw_parameter *parameter, PyObject *value) {
    if (parameter->kind != CW_PARAMETER_PAIR && parameter->kind != CW_PARAMETER_COMPLEX)
        return false;
    return PyComplex_Check(value) || PyArray_IsScalar(value, ComplexFloating) ||
           (parameter->kind == CW_PARAMETER_COMPLEX && cw_number_argument_is_real(value));
}

static int pack_complex(const cw_place *place, PyObject *value) {
    PyObject *real = PyObject_GetAttrString(value, "real");
    PyObject *imaginary = real ? PyObject_GetAttrString(value, "imag") : NULL;
    PyObject *parts = imaginary ? PyTuple_Pack(2, real, imaginary) : NULL;
    Py_XDECREF(real);
    Py_XDECREF(imaginary);
    return pack_parts(place, parts);
}

static int pack_text(const cw_place *place, PyObject *value) {
    size_t length = (size_t)PyBytes_GET_SIZE(value), room = place->parameter->size;
    if (length > room)
        return refuse_length(place, value, (Py_ssize_t)length);
    memcpy(memset(place->slot, 0, room), PyBytes_AS_STRING(value), length);
    return 0;
}

int cw_struct_argument(const cw_place *place, PyObject *value) {
    const cw_parameter *parameter = place->parameter;
    if (parameter->kind < CW_PARAMETER_STRUCT || parameter->kind > CW_PARAMETER_TEXT ||
        !parameter->detail)
        return CW_OTHER_KIND;
    // With no GIL, another thread could change the dict meanwhile, so pack_named copies it.
    if (!CW_FREE_THREADED && PyDict_CheckExact(value) && !is_array(parameter))
        return pack_dict(place, value, value);
    if (PyTuple_CheckExact(value) || PyList_Check(value))
        return pack_sequence(place, value);
    if (is_complex_for(parameter, value))
        return pack_complex(place, value);
    if (parameter->kind == CW_PARAMETER_TEXT && PyBytes_Check(value))
        return pack_text(place, value);
    int state = is_array(parameter) ? CW_OTHER_KIND : pack_named(place, value);
    if (state != CW_OTHER_KIND)
        return state;
    bool is_sequence = parameter->kind == CW_PARAMETER_STRUCT
                           ? PyTuple_Check(value)
                           : PySequence_Check(value) && !PyUnicode_Check(value) &&
                                 !cw_py_is_array(value) && !cw_bytes_argument_is_struct(value);
    return is_sequence ? pack_sequence(place, value) : CW_OTHER_KIND;
}
