// Keeps a stream's queue from filling up. On a full one the driver would block, deaf to Ctrl-C.
#pragma once

#include "core/base/types.h"

// An event marks every so many operations.
#define CW_PACE_STRIDE 17

// A stream's. Guarded by its context's lock.
typedef struct {
    int credit;                  // the operations left until the next mark
    struct cw_pace_marks *marks; // NULL until the first
} cw_pace;

// Renews the credit, and gives 1; or 0 if the stream must first catch up. Needs the context locked,
// entered and relaxed, and a stream that is not being captured.
int cw_pace_try_renew(cw_pace *pace, CUstream stream);
void cw_pace_destroy(cw_pace *pace);
