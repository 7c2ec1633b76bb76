#include "core/launch/stopwatch.h"

int cw_stopwatch_start(const cw_stopwatch *stopwatch, CUstream stream) {
    if (CW_CALL(cuLaunchKernel, stopwatch->delay, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL) ||
        CW_CALL(cuEventRecord, stopwatch->before_start, stream))
        return -1;
    return CW_CALL(cuEventRecord, stopwatch->start, stream);
}

int cw_stopwatch_stop(const cw_stopwatch *stopwatch, CUstream stream) {
    return CW_CALL(cuEventRecord, stopwatch->end, stream);
}
