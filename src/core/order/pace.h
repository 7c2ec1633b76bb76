// Keeps a stream's queue from filling up. On a full one the driver would block, deaf to Ctrl-C.
#pragma once

#include "core/base/types.h"

// The queue also holds about 4 MiB of the bytes that travel with commands, so what an operation
// costs is counted in bytes. An event marks every 17 ordinary ones.
#define CW_PACE_ORDINARY 4096
#define CW_PACE_STRIDE (17 * CW_PACE_ORDINARY)

// For an upload from pageable memory, and a launch with these bytes of parameters.
#define CW_PACE_UPLOAD(bytes) ((int)CW_MAX(CW_PACE_ORDINARY, (bytes) + 280))
#define CW_PACE_LAUNCH(bytes) ((int)CW_MAX(CW_PACE_ORDINARY, (bytes) + 1700))

// A stream's. Guarded by its context's lock.
typedef struct {
    int credit;                  // what is left until the next mark
    struct cw_pace_marks *marks; // NULL until the first
} cw_pace;

// Renews the credit, and gives 1; or 0 if the stream must first catch up. Needs the context locked,
// entered and relaxed, and a stream that is not being captured.
int cw_pace_try_renew(cw_pace *pace, CUstream stream);
void cw_pace_destroy(cw_pace *pace);
