// Queued work whose failure the next wait for it must raise, and which Ctrl-C can stop: a checked
// kernel in a graph. All of this needs the GIL.
#pragma once

#include "core/base/list.h"
#include "py/base/common.h"

typedef struct cw_py_watch cw_py_watch;

typedef struct {
    // Whether there is something to raise, and a wait for the subject should. Does not block.
    bool (*concerns)(const cw_py_watch *watch, const void *subject);
    int (*raise)(cw_py_watch *watch);
    // The first does not block, and the second keeps the exception that is set.
    void (*ask_to_stop)(cw_py_watch *watch);
    void (*await_stop)(cw_py_watch *watch);
} cw_py_watch_kind;

struct cw_py_watch {
    cw_link link;
    const cw_py_watch_kind *kind;
    PyObject *owner;      // the object that it is a part of, which lives while it is watched
    unsigned long thread; // that queued the work last
    bool is_unordered;    // another library runs the work, so there is no telling when it has ended
};

extern cw_link cw_py_watches;

// Both may be repeated. The second may end the watch's owner.
void cw_py_watch_begin(cw_py_watch *watch);
void cw_py_watch_end(cw_py_watch *watch);

CW_COLD int cw_py_watches_raise(const void *subject);
// Call after a wait for a context, a stream or a resource, or for something else with NULL.
static inline int cw_py_after_wait(const void *subject) {
    return cw_link_is_alone(&cw_py_watches) ? 0 : cw_py_watches_raise(subject);
}

// Stops the work that this thread queued, whose wait a signal has just ended.
void cw_py_watches_stop(void);
