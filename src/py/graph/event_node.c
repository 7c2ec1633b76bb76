#include "py/graph/event_node.h"

#include "core/graph/plain_nodes.h"
#include "py/device/event.h"
#include "py/graph/graph_add.h"

static cw_py_event *read_event(cw_py_node_draft *draft) {
    PyObject *event = cw_py_node_param(draft, "event");
    if (!Py_IS_TYPE(event, &cw_py_event_type)) {
        cw_py_node_refuse_type("event", "an Event", event);
        return NULL;
    }
    draft->core.event = ((cw_py_event *)event)->event->handle;
    return (cw_py_event *)event;
}

static int build_event_record(cw_py_node_draft *draft) {
    cw_py_event *event = read_event(draft);
    if (!event || cw_py_node_check_context("the event", event->event->context, draft->context))
        return -1;
    event->recorded = true;
    Py_CLEAR(event->captured_on);
    return cw_py_node_draft_plain(draft, &cw_event_record_node_kind, "event record");
}

static int build_event_wait(cw_py_node_draft *draft) {
    cw_py_event *event = read_event(draft);
    if (!event || cw_py_event_check_real(event))
        return -1;
    return cw_py_node_draft_plain(draft, &cw_event_wait_node_kind, "event wait");
}

static PyObject *add_event_record(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return cw_py_graph_parse_and_add(self, args, kwargs, &cw_py_event_record_builder,
                                     "O|$O:add_event_record", (char *[]){"event", "after", NULL});
}

const cw_py_node_builder cw_py_event_record_builder = {
    .method = {"add_event_record", CW_METHOD(add_event_record), CW_KEYWORDS, NULL},
    .build = build_event_record,
};

static PyObject *add_event_wait(cw_py_graph *self, PyObject *args, PyObject *kwargs) {
    return cw_py_graph_parse_and_add(self, args, kwargs, &cw_py_event_wait_builder,
                                     "O|$O:add_event_wait", (char *[]){"event", "after", NULL});
}

const cw_py_node_builder cw_py_event_wait_builder = {
    .method = {"add_event_wait", CW_METHOD(add_event_wait), CW_KEYWORDS, NULL},
    .build = build_event_wait,
};
