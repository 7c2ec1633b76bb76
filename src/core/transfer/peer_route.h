// The way that dense bytes take from one context to another: direct, or through the host.
#pragma once

#include "core/memory/allocation.h"

// One side of the copy, and a stream in its context.
typedef struct {
    cw_access access;
    cw_memory memory;
    cw_stream *stream;
} cw_peer_side;

// The copy runs on the target's stream if it is `from_afar`, and else on the source's.
int cw_peer_route_copy(cw_peer_side dst, cw_peer_side src, bool from_afar);
