// Events right around one launch, on a stream that is kept busy until all of them are queued.
#pragma once

#include "core/base/types.h"

typedef struct {
    CUfunction delay; // a kernel with no parameters that outlasts the next four calls
    // Nothing runs between the first two, so they show what an event itself takes.
    CUevent before_start, start, end;
} cw_stopwatch;

// These need the context entered.
int cw_stopwatch_start(const cw_stopwatch *stopwatch, CUstream stream);
int cw_stopwatch_stop(const cw_stopwatch *stopwatch, CUstream stream);
