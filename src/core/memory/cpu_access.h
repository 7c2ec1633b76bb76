// Waiting until the CPU itself may touch managed or pinned memory.
#pragma once

#include "core/memory/view.h"

int cw_view_wait_for_cpu(const cw_view *view, bool writes);
