// The signals of checked launches. Pinning is slow, so they share pages that are kept for good.
// All of this needs the GIL.
#pragma once

#include "core/launch/check_state.h"
#include "py/base/common.h"

// Both flags are clear. Raises if it fails.
cw_check_signals *cw_py_signals_take(cw_context *context);
// Takes NULL. No kernel may use them any more.
void cw_py_signals_give_back(cw_check_signals *signals);
