#include "py/array/texture.h"

#include "core/order/hold.h"
#include "py/array/leaves.h"

// In the order of the driver's enumerations.
static const char *const filters[] = {"point", "linear", NULL};
static const char *const addresses[] = {"wrap", "clamp", "mirror", "border", NULL};

static int choose(const char *name, const char *const *names, const char *rule) {
    for (int i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    PyErr_Format(PyExc_ValueError, "%s, not '%s'", rule, name);
    return -1;
}

static CUarray_format format_of(const PyArray_Descr *dtype) {
    switch (dtype->type_num) {
    case NPY_BOOL:
    case NPY_UINT8:
        return CU_AD_FORMAT_UNSIGNED_INT8;
    case NPY_UINT16:
        return CU_AD_FORMAT_UNSIGNED_INT16;
    case NPY_UINT32:
        return CU_AD_FORMAT_UNSIGNED_INT32;
    case NPY_INT8:
        return CU_AD_FORMAT_SIGNED_INT8;
    case NPY_INT16:
        return CU_AD_FORMAT_SIGNED_INT16;
    case NPY_INT32:
        return CU_AD_FORMAT_SIGNED_INT32;
    case NPY_FLOAT16:
        return CU_AD_FORMAT_HALF;
    case NPY_FLOAT32:
    case NPY_COMPLEX64:
        return CU_AD_FORMAT_FLOAT;
    default:
        return 0;
    }
}

typedef struct {
    CUarray_format format;
    size_t channels, bytes;
} texel;

// Gives 1 unless the leaf's numbers are like those so far, and follow them with no gap.
static int add_channels(const cw_leaf *leaf, void *state) {
    texel *found = state;
    CUarray_format format = format_of(leaf->dtype);
    cw_layout layout = cw_py_leaf_own_layout(leaf);
    if (!format || (found->format && format != found->format) || leaf->offset != found->bytes ||
        !cw_layout_is_dense(&layout, false))
        return 1;
    found->format = format;
    found->bytes += cw_layout_bytes(&layout);
    found->channels += cw_layout_bytes(&layout) / (leaf->dtype->kind == 'c' ? 4 : layout.itemsize);
    return 0;
}

// Makes texels of the array's elements, together with any axes after the first `ndim`.
static int find_texels(const cw_py_array *array, int ndim, cw_layout *texels,
                       cw_sampling *sampling) {
    *texels = array->view.layout;
    cw_layout inner = {texels->ndim - ndim, texels->shape + ndim, texels->strides + ndim,
                       texels->itemsize};
    texel found = {0};
    bool fits = cw_py_dtype_visit(array->dtype, add_channels, &found) == 0 && found.bytes &&
                found.bytes == inner.itemsize && cw_layout_is_dense(&inner, false);
    texels->ndim = ndim;
    texels->itemsize = cw_layout_bytes(&inner);
    size_t channels = fits ? found.channels * (texels->itemsize / found.bytes) : 0;
    sampling->format = found.format;
    sampling->channels = (unsigned)channels;
    if (channels == 1 || channels == 2 || channels == 4)
        return 0;
    PyErr_Format(PyExc_TypeError,
                 "a texture can't read %R: an element must be 1, 2 or 4 adjacent numbers of one "
                 "type, which is float16, float32 or an integer of up to 32 bits. Convert it with "
                 "to_device(a, 'float32'), or fetch 64 bits as an int2 from a.view('i4,i4').",
                 array);
    return -1;
}

// The hardware would ignore these settings, and give other values than were asked for.
static int check_sampling(const cw_sampling *sampling, const cw_layout *texels) {
    bool filters_linearly = sampling->filter == CU_TR_FILTER_MODE_LINEAR;
    bool repeats = sampling->address == CU_TR_ADDRESS_MODE_WRAP ||
                   sampling->address == CU_TR_ADDRESS_MODE_MIRROR;
    const char *fault = NULL;
    if (cw_layout_bytes(texels) == 0)
        fault = "a texture can't be made of an empty array";
    else if (texels->ndim == 1 && (filters_linearly || repeats || sampling->normalized))
        fault = "a 1-D texture is read by index with tex1Dfetch, which can't filter, wrap, mirror "
                "or normalize: make it of a[None], and read that with tex2D";
    else if (repeats && !sampling->normalized)
        fault = "address='wrap' and address='mirror' need normalized=True";
    else if (filters_linearly && sampling->format != CU_AD_FORMAT_FLOAT &&
             sampling->format != CU_AD_FORMAT_HALF)
        fault = "filter='linear' needs float16 or float32 elements";
    if (fault)
        PyErr_SetString(PyExc_ValueError, fault);
    return fault ? -1 : 0;
}

static cw_texture *hold_and_create(const cw_view *view, const cw_sampling *sampling) {
    if (cw_resource_hold(&view->allocation->resource))
        return NULL;
    cw_texture *object = cw_texture_create(view, sampling);
    if (!object)
        cw_resource_unhold(&view->allocation->resource);
    return object;
}

static int bind(cw_py_texture *self, int ndim, cw_sampling sampling) {
    const cw_py_array *array = (cw_py_array *)self->source;
    cw_view view = array->view;
    if (find_texels(array, ndim, &view.layout, &sampling) ||
        check_sampling(&sampling, &view.layout))
        return -1;
    self->object = CW_WITHOUT_GIL(hold_and_create(&view, &sampling));
    return self->object ? 0 : cw_py_check(-1);
}

static PyObject *create(PyObject *source, int ndim, const cw_sampling *sampling) {
    cw_py_texture *self = (cw_py_texture *)PyType_GenericAlloc(&cw_py_texture_type, 0);
    if (!self)
        return NULL;
    self->source = Py_NewRef(source);
    PyObject *leaves = cw_py_is_columns(source) ? ((cw_py_columns *)source)->leaves : NULL;
    int status = leaves ? 0 : bind(self, ndim, *sampling);
    for (Py_ssize_t i = 0; leaves && status == 0 && i < PyTuple_GET_SIZE(leaves); i++)
        status = cw_py_append(&self->parts, create(PyTuple_GET_ITEM(leaves, i), ndim, sampling));
    if (status)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *texture_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
    PyObject *source = NULL;
    const char *filter_name = "point", *address_name = "clamp";
    int normalized = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$ssp:Texture",
                                     (char *[]){"a", "filter", "address", "normalized", NULL},
                                     &source, &filter_name, &address_name, &normalized))
        return NULL;
    if (!cw_py_is_operand(source))
        return PyErr_Format(PyExc_TypeError,
                            "Texture() never copies, so it takes an Array or a Columns, not %s; "
                            "to_device() and asarray() make one",
                            Py_TYPE(source)->tp_name);
    int ndim = cw_py_operand_of(source).layout->ndim;
    if (ndim != 1 && ndim != 2)
        return PyErr_Format(PyExc_ValueError, "a texture has 1 or 2 dimensions, and this has %d",
                            ndim);
    int filter = choose(filter_name, filters, "filter must be 'point' or 'linear'");
    int address = filter < 0 ? -1
                             : choose(address_name, addresses,
                                      "address must be 'clamp', 'wrap', 'mirror' or 'border'");
    if (address < 0)
        return NULL;
    return create(source, ndim,
                  &(cw_sampling){.filter = filter, .address = address, .normalized = normalized});
}

// Launches are recorded as reads of the array too, so the hold need not outlast them.
static void let_go(cw_texture *object, cw_allocation *memory) {
    cw_resource_release(&object->resource);
    cw_resource_unhold(&memory->resource);
}

static void dealloc(cw_py_texture *self) {
    if (self->object)
        CW_DO(let_go(self->object, ((cw_py_array *)self->source)->view.allocation));
    Py_XDECREF(self->parts);
    Py_DECREF(self->source);
    PyObject_Free(self);
}

static PyObject *repr(cw_py_texture *self) {
    return PyUnicode_FromFormat("<Texture over %R>", self->source);
}

PyTypeObject cw_py_texture_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap.Texture",
    .tp_basicsize = sizeof(cw_py_texture),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = texture_new,
    .tp_dealloc = (destructor)dealloc,
    .tp_repr = (reprfunc)repr,
};
