#include "py/docstrings.h"

#include <structmember.h>

static int compare(const void *left, const void *right) {
    const cw_py_docstring *a = left, *b = right;
    int order = strcmp(a->owner, b->owner);
    return order ? order : strcmp(a->name, b->name);
}

static const char *find(const char *owner, const char *name) {
    const cw_py_docstring *found = bsearch(&(cw_py_docstring){owner, name, NULL}, cw_py_docstrings,
                                           cw_py_docstring_count, sizeof *found, compare);
    return found ? found->text : NULL;
}

static void attach_to_methods(const char *owner, PyMethodDef *methods) {
    for (PyMethodDef *each = methods; each && each->ml_name; each++)
        each->ml_doc = find(owner, each->ml_name);
}

void cw_py_docstrings_attach_to_type(PyTypeObject *type) {
    const char *name = strrchr(type->tp_name, '.') + 1;
    type->tp_doc = find("", name);
    attach_to_methods(name, type->tp_methods);
    for (PyGetSetDef *each = type->tp_getset; each && each->name; each++)
        each->doc = find(name, each->name);
    for (PyMemberDef *each = type->tp_members; each && each->name; each++)
        each->doc = find(name, each->name);
}

void cw_py_docstrings_attach_to_functions(PyMethodDef *functions) {
    attach_to_methods("", functions);
}
