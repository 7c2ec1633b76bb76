// The pinned buffer that stands between a copy node and ordinary host memory.
//
// The driver reads ordinary memory when the graph is launched, and not when its node's turn comes.
// So the node copies a pinned buffer instead, and a host node, which only the executable has, moves
// the bytes between that and the ordinary memory.
#pragma once

#include "core/memory/view.h"

// A buffer for the host view, whose allocation the caller releases. `strides` is room for its own.
int cw_host_copy_buffer_create(cw_view *buffer, int64_t strides[CW_MAX_DIMS], const cw_view *host,
                               bool fortran, cw_context *context);
// Host functions, which take the buffer's start.
void cw_host_copy_buffer_fill(void *start);
void cw_host_copy_buffer_drain(void *start);
