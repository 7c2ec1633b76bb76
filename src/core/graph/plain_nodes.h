// The kinds of node that have no operands of their own. The caller fills in the draft's parameters.
#pragma once

#include "core/graph/node_params.h"

extern const cw_node_kind cw_host_node_kind, cw_child_node_kind;
extern const cw_node_kind cw_event_record_node_kind, cw_event_wait_node_kind;
