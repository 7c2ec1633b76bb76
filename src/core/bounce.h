// Small, dense-on-the-device transfers, which go on the caller's stream with no other thread.
#pragma once

#include "core/lane.h"

#define CW_SMALL_TRANSFER (64 * CW_KIB)

// In both, the access is the device side.
// Returns once the host memory has been read.
int cw_bounce_upload(const cw_shipment *shipment, cw_access access, cw_stream *stream);
int cw_bounce_download(const cw_shipment *shipment, cw_access access, cw_stream *stream);
// Releases the context's buffers, but for those still being written. Needs it entered.
void cw_bounce_trim(cw_context *context);
