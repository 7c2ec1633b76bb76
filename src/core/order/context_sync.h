// Waiting for a whole context.
#pragma once

#include "core/base/types.h"

// Whether cudawrap is capturing one of its streams, which such a wait would ruin.
bool cw_context_has_capture(cw_context *context);
// The driver's wait for the whole context, made so that Ctrl-C ends it. Needs the context entered.
// Gives 1, with the failure set, if it did not wait because that would ruin a capture.
int cw_context_wait_idle(cw_context *context);
// Waits for the streams that can be polled, and for all transfers and callbacks. Fails in a thread
// that is capturing. Needs the context entered.
int cw_context_wait_for_streams(cw_context *context);
