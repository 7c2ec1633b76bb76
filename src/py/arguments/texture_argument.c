#include "py/arguments/texture_argument.h"

#include "py/array/texture.h"

static bool takes_handle(const cw_parameter *parameter) {
    return parameter->size == sizeof(CUtexObject) &&
           (parameter->kind <= CW_PARAMETER_HANDLE ||
            parameter->kind >= CW_PARAMETER_INTEGER_OR_POINTER);
}

int cw_texture_argument(const cw_place *place, PyObject *value) {
    if (!Py_IS_TYPE(value, &cw_py_texture_type))
        return CW_OTHER_KIND;
    const cw_py_texture *texture = (cw_py_texture *)value;
    cw_arguments *arguments = place->arguments;
    if (!takes_handle(place->parameter))
        return cw_place_refuse(place, PyExc_TypeError,
                               cw_parameter_takes_arrays(place->parameter) ? "an array" : "a value",
                               value,
                               "A Texture goes to a cudaTextureObject_t, which is an i64 in IR.");
    if (texture->parts)
        return cw_place_refuse(place, PyExc_TypeError, "one texture", value,
                               "That has one for each leaf of a Columns.");
    if (texture->object->resource.context != arguments->call.stream->stream->context)
        return cw_place_refuse(place, PyExc_ValueError, "a texture from where it is launched",
                               value, "Its array is on another device or in another context.");
    if (cw_arguments_reserve(arguments))
        return -1;
    cw_launch *launch = &arguments->launch;
    memcpy(place->slot, &texture->object->handle, sizeof(CUtexObject));
    launch->accesses[launch->access_count++] = cw_access_all(&texture->object->resource, false);
    return cw_place_add_array(place, (cw_py_array *)texture->source, false, NULL);
}
