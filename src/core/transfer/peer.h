// Copies between contexts, on one device or two.
#pragma once

#include "core/memory/view.h"

// As cw_copy_view, for views that are not empty.
int cw_peer_copy(const cw_view *dst, const cw_view *src, cw_stream *stream);
