#include "py/interop/import_owner.h"

#include "core/base/list.h"
#include "core/interop/import_owner.h"

#define OLDEST_GENERATION 2

typedef struct {
    PyObject_HEAD
    cw_import_owner *import;
    PyObject *owner; // the import's reference
    // An owner may refer to its own array, and must still outlive the GPU's work. So the cycle
    // collector is shown the reference only while there is none, and that can't change in its
    // midst.
    bool shows_owner;
    cw_link link;
} keeper;

// Those whose owner can be in a cycle. Guarded by the GIL.
static cw_link collectable = {&collectable, &collectable};
static PyObject *gc_callbacks, *own_callback;
// With no GIL, other threads run on between the callback and the collection. What the callback
// found is good for as long as none of them has left cudawrap, where it may have queued work.
static size_t lock_ends_at_scan;

static void release_owners(void *const *owners, size_t count) {
    cw_py_drop_from_any_thread((PyObject *const *)owners, count);
}

static void poll_all(PyObject **keepers, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        cw_import_owner_poll(((keeper *)keepers[i])->import);
}

// Asking the driver lets other threads run, which may drop or add any of them.
static int forget_finished_work(void) {
    PyObject *all = PyList_New(0);
    for (cw_link *link = collectable.next; all && link != &collectable; link = link->next) {
        PyObject *each = cw_py_ref_if_alive(CW_CONTAINER(link, keeper, link));
        if (each && cw_py_append(&all, each))
            Py_CLEAR(all);
    }
    if (!all)
        return -1;
    CW_DO(poll_all(PySequence_Fast_ITEMS(all), PyList_GET_SIZE(all)));
    Py_DECREF(all);
    return 0;
}

static bool is_last_callback(void) {
    PyObject *last = PySequence_GetItem(gc_callbacks, -1);
    bool is_own = last == own_callback;
    PyErr_Clear();
    Py_XDECREF(last);
    return is_own;
}

static PyObject *around_collection(PyObject *Py_UNUSED(module), PyObject *args) {
    CW_HOLD_MODULE_LOCK();
    const char *phase = NULL;
    PyObject *info = NULL;
    if (!PyArg_ParseTuple(args, "sO!", &phase, &PyDict_Type, &info))
        return NULL;
    PyObject *generation = PyDict_GetItemString(info, "generation");
    if (!generation || PyLong_AsLong(generation) != OLDEST_GENERATION ||
        cw_link_is_alone(&collectable))
        Py_RETURN_NONE;
    bool starts = strcmp(phase, "start") == 0;
    // A later callback could let another thread queue work, so this one is called again after it.
    if (starts && !is_last_callback())
        return cw_py_none_unless(PyList_Append(gc_callbacks, own_callback));
    if (starts && forget_finished_work())
        return NULL;
    for (cw_link *link = collectable.next; link != &collectable; link = link->next) {
        keeper *self = CW_CONTAINER(link, keeper, link);
        self->shows_owner = starts && cw_import_owner_is_unused(self->import);
    }
    lock_ends_at_scan = cw_py_module_lock_ends() + CW_FREE_THREADED; // this call's own
    Py_RETURN_NONE;
}

static int watch_collections(void) {
    static PyMethodDef method = {"find_idle_cudawrap_imports", around_collection, METH_VARARGS,
                                 NULL};
    if (own_callback)
        return 0;
    PyObject *gc = PyImport_ImportModule("gc");
    PyObject *callbacks = gc ? PyObject_GetAttrString(gc, "callbacks") : NULL;
    PyObject *callback = callbacks ? PyCFunction_New(&method, NULL) : NULL;
    Py_XDECREF(gc);
    if (!callback || PyList_Append(callbacks, callback)) {
        Py_XDECREF(callback);
        Py_XDECREF(callbacks);
        return -1;
    }
    gc_callbacks = callbacks;
    own_callback = callback;
    return 0;
}

PyObject *cw_py_import_owner_new(cw_access bytes, PyObject *owner) {
    bool may_be_in_cycle = PyObject_IS_GC(owner);
    keeper *self = may_be_in_cycle && watch_collections()
                       ? NULL
                       : PyObject_GC_New(keeper, &cw_py_import_owner_type);
    if (!self)
        return NULL;
    if (!(self->import = cw_import_owner_create(bytes, owner, release_owners))) {
        PyObject_GC_Del(self);
        return cw_py_raise();
    }
    self->owner = Py_NewRef(owner);
    self->shows_owner = false;
    cw_link_init(&self->link);
    if (may_be_in_cycle) {
        cw_py_allow_unowned_refs((PyObject *)self);
        cw_link_append(&collectable, &self->link);
        PyObject_GC_Track(self);
    }
    return (PyObject *)self;
}

static int traverse(keeper *self, visitproc visit, void *arg) {
    if (self->shows_owner && lock_ends_at_scan == cw_py_module_lock_ends())
        Py_VISIT(self->owner);
    return 0;
}

static void dealloc(keeper *self) {
    PyObject_GC_UnTrack(self);
    cw_link_remove(&self->link);
    CW_DO(cw_import_owner_end(self->import));
    PyObject_GC_Del(self);
}

PyTypeObject cw_py_import_owner_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "cudawrap._core._ImportOwner",
    .tp_basicsize = sizeof(keeper),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)dealloc,
};
