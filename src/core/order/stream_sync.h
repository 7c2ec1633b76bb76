// Waiting on the host for a stream.
#pragma once

#include "core/base/types.h"

// Waits for the stream's transfers and callbacks, without touching its handle.
int cw_stream_wait_background(cw_stream *stream);
// These cover the stream's transfers and callbacks too.
int cw_stream_synchronize(cw_stream *stream);
int cw_stream_poll(cw_stream *stream);
