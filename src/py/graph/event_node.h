// add_event_record and add_event_wait.
#pragma once

#include "py/graph/node_draft.h"

extern const cw_py_node_builder cw_py_event_record_builder, cw_py_event_wait_builder;
