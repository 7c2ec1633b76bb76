#include "py/device/watch.h"

#include "core/base/task_queue.h"

cw_link cw_py_watches = {&cw_py_watches, &cw_py_watches};

void cw_py_watch_begin(cw_py_watch *watch) {
    watch->thread = PyThread_get_thread_ident();
    if (!cw_link_is_alone(&watch->link))
        return;
    Py_INCREF(watch->owner);
    cw_link_append(&cw_py_watches, &watch->link);
}

void cw_py_watch_end(cw_py_watch *watch) {
    if (cw_link_is_alone(&watch->link))
        return;
    cw_link_remove(&watch->link);
    Py_DECREF(watch->owner);
}

int cw_py_watches_raise(const void *subject) {
    // A callback that waits must not swallow what the program should see.
    if (cw_queue_is_caller())
        return 0;
    for (cw_link *link = cw_py_watches.next; link != &cw_py_watches; link = link->next) {
        cw_py_watch *watch = CW_CONTAINER(link, cw_py_watch, link);
        if (!watch->kind->concerns(watch, subject))
            continue;
        PyObject *owner = Py_NewRef(watch->owner);
        int status = watch->kind->raise(watch);
        Py_DECREF(owner);
        return status;
    }
    return 0;
}

void cw_py_watches_stop(void) {
    // Stopping lets other threads run, and so change the list.
    size_t count = 0, taken = 0;
    for (cw_link *link = cw_py_watches.next; link != &cw_py_watches; link = link->next)
        count++;
    cw_py_watch **own = (cw_py_watch **)PyMem_Calloc(count, sizeof(cw_py_watch *));
    for (cw_link *link = cw_py_watches.next; own && link != &cw_py_watches; link = link->next) {
        cw_py_watch *watch = CW_CONTAINER(link, cw_py_watch, link);
        if (watch->thread != PyThread_get_thread_ident() || watch->is_unordered)
            continue;
        Py_INCREF(watch->owner);
        watch->kind->ask_to_stop(own[taken++] = watch);
    }
    for (size_t i = 0; i < taken; i++) {
        own[i]->kind->await_stop(own[i]);
        Py_DECREF(own[i]->owner);
    }
    PyMem_Free((void *)own);
}
