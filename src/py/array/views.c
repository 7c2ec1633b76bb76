// NumPy works out every view, on a stand-in that has the array's layout and no memory. Nothing
// that could read an element, such as a fancy index, may ever reach a stand-in.
#include "py/array/views.h"

#include "py/base/dtype.h"

#define NOWHERE ((uintptr_t)1 << 56)

static PyObject *stand_in(cw_py_array *self) {
    const cw_layout *layout = &self->view.layout;
    if (cw_py_array_check_alive(self))
        return NULL;
    return PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(self->dtype),
                                layout->ndim, layout->shape, layout->strides, (void *)NOWHERE, 0,
                                NULL);
}

// The array for a view of a stand-in. Takes over both, and either may be NULL.
static PyObject *realize(cw_py_array *self, PyObject *original, PyObject *result) {
    cw_py_array *array = NULL;
    if (result) {
        PyArrayObject *shaped = (PyArrayObject *)result;
        // An empty view may not point anywhere in particular.
        size_t moved = PyArray_SIZE(shaped) && !PyArray_CHKFLAGS(shaped, NPY_ARRAY_OWNDATA)
                           ? (uintptr_t)PyArray_DATA(shaped) - NOWHERE
                           : 0;
        cw_view view = {self->view.allocation,
                        self->view.offset + moved,
                        {PyArray_NDIM(shaped), PyArray_DIMS(shaped), PyArray_STRIDES(shaped),
                         (size_t)PyArray_ITEMSIZE(shaped)}};
        array = cw_py_array_derive(self, &view, PyArray_DESCR(shaped), self->writeable);
    }
    Py_XDECREF(result);
    Py_XDECREF(original);
    return (PyObject *)array;
}

static PyObject *basic_part(PyObject *part) {
    if (PySlice_Check(part) || part == Py_None || part == Py_Ellipsis)
        return Py_NewRef(part);
    if ((PyLong_Check(part) && !PyBool_Check(part)) ||
        (PyIndex_Check(part) && !PyBool_Check(part) && !PyArray_IsScalar(part, Bool) &&
         !PySequence_Check(part))) {
        // As a plain int, which NumPy can't take for an array.
        Py_ssize_t index = PyNumber_AsSsize_t(part, PyExc_IndexError);
        return index == -1 && PyErr_Occurred() ? NULL : PyLong_FromSsize_t(index);
    }
    return PyErr_Format(PyExc_IndexError,
                        "an index is made of integers, slices, ... and None, or is a field's name; "
                        "this has a %s. Fancy indexing is not supported: use .get() and NumPy, or "
                        "CuPy.",
                        Py_TYPE(part)->tp_name);
}

// The key as a tuple that has an ellipsis, so that NumPy gives a view and never an element.
static PyObject *basic_index(PyObject *key, bool *had_ellipsis) {
    bool is_tuple = PyTuple_Check(key);
    PyObject *const *parts = is_tuple ? &PyTuple_GET_ITEM(key, 0) : &key;
    Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;
    *had_ellipsis = false;
    for (Py_ssize_t i = 0; i < count; i++)
        *had_ellipsis |= parts[i] == Py_Ellipsis;
    PyObject *index = PyTuple_New(count + !*had_ellipsis);
    for (Py_ssize_t i = 0; index && i < PyTuple_GET_SIZE(index); i++) {
        PyObject *part = basic_part(i < count ? parts[i] : Py_Ellipsis);
        PyTuple_SET_ITEM(index, i, part);
        if (!part)
            Py_CLEAR(index);
    }
    return index;
}

PyObject *cw_py_view_index(PyArray_Descr *dtype, PyObject *key, bool *stays_array) {
    *stays_array = true;
    return PyUnicode_Check(key) && PyDataType_HASFIELDS(dtype) ? PyUnicode_FromObject(key)
                                                               : basic_index(key, stays_array);
}

cw_py_array *cw_py_array_select(cw_py_array *self, PyObject *key, bool *is_element) {
    bool stays_array = true;
    PyObject *index = cw_py_view_index(self->dtype, key, &stays_array);
    PyObject *original = index ? stand_in(self) : NULL;
    cw_py_array *view =
        (cw_py_array *)realize(self, original, original ? PyObject_GetItem(original, index) : NULL);
    Py_XDECREF(index);
    *is_element = view && !stays_array && view->view.layout.ndim == 0;
    return view;
}

static PyObject *apply(cw_py_array *self, const char *name, PyObject *args, PyObject *kwargs) {
    PyObject *original = stand_in(self);
    PyObject *method = original ? PyObject_GetAttrString(original, name) : NULL;
    PyObject *result = method ? PyObject_Call(method, args, kwargs) : NULL;
    Py_XDECREF(method);
    return realize(self, original, result);
}

PyObject *cw_py_array_transpose(cw_py_array *self, PyObject *args) {
    return apply(self, "transpose", args, NULL);
}

PyObject *cw_py_array_reversed_axes(cw_py_array *self, void *Py_UNUSED(closure)) {
    PyObject *original = stand_in(self);
    return realize(self, original,
                   original ? PyArray_Transpose((PyArrayObject *)original, NULL) : NULL);
}

static void explain_needed_copy(void) {
    PyObject *exception = cw_py_take_exception();
    PyObject *text = PyObject_Str(exception);
    const char *message = text ? PyUnicode_AsUTF8(text) : NULL;
    if (message && strstr(message, "copy")) {
        PyErr_SetString(PyExc_ValueError, "no view of this array has that shape, and reshape never "
                                          "copies: use .copy().reshape(...)");
        Py_DECREF(exception);
    } else {
        cw_py_raise_exception(exception);
    }
    Py_XDECREF(text);
}

PyObject *cw_py_array_reshape(cw_py_array *self, PyObject *args, PyObject *kwargs) {
    const char *order = "C";
    PyObject *nothing = PyTuple_New(0), *options = NULL;
    if (nothing && PyArg_ParseTupleAndKeywords(nothing, kwargs, "|$s:reshape",
                                               (char *[]){"order", NULL}, &order))
        options = Py_BuildValue("{sssO}", "order", order, "copy", Py_False);
    PyObject *view = options ? apply(self, "reshape", args, options) : NULL;
    if (!view && PyErr_ExceptionMatches(PyExc_ValueError))
        explain_needed_copy();
    Py_XDECREF(options);
    Py_XDECREF(nothing);
    return view;
}

PyObject *cw_py_array_view(cw_py_array *self, PyObject *args, PyObject *kwargs) {
    PyArray_Descr *asked = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&:view", (char *[]){"dtype", NULL},
                                     PyArray_DescrConverter2, &asked))
        return NULL;
    PyArray_Descr *dtype = cw_py_dtype_for_device(asked ? asked : self->dtype);
    PyObject *original = NULL;
    if (dtype && asked && !PyArray_EquivTypes(asked, dtype))
        PyErr_Format(PyExc_TypeError, "the GPU can't read %R: its byte order is not native", asked);
    else if (dtype)
        original = stand_in(self);
    PyObject *result =
        original ? PyArray_View((PyArrayObject *)original, (PyArray_Descr *)Py_NewRef(dtype), NULL)
                 : NULL;
    Py_XDECREF(dtype);
    Py_XDECREF(asked);
    return realize(self, original, result);
}

PyObject *cw_py_array_readonly(cw_py_array *self, PyObject *Py_UNUSED(ignored)) {
    if (cw_py_array_check_alive(self))
        return NULL;
    return (PyObject *)cw_py_array_derive(self, &self->view, self->dtype, false);
}
