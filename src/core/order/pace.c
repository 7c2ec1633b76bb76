#include "core/order/pace.h"

#include <stdlib.h>

// An H200's queue holds 1,021 operations. With this many marks, between 1,003 and 1,020 wait.
#define MAX_MARKS 59
// The driver is asked only when events are about to run out, and about a recent mark, which vouches
// for all before it.
#define FEW_SPARES 3
#define RECENT 6

typedef struct cw_pace_marks {
    uint64_t marked, reached; // counts
    uint64_t asked_about;
    CUevent ring[MAX_MARKS];
    CUevent spares[MAX_MARKS];
    int spare_count;
} marks;

static bool is_reached(marks *own, uint64_t mark) {
    if (cw_cu.cuEventQuery(own->ring[mark % MAX_MARKS]) == CUDA_ERROR_NOT_READY)
        return false;
    while (own->reached <= mark)
        own->spares[own->spare_count++] = own->ring[own->reached++ % MAX_MARKS];
    return true;
}

// A failure only leaves the waiting to the driver, and the operation itself reports a fault.
static void add_mark(marks *own, CUstream stream) {
    if (!own->spare_count && CW_CREATE(cuEventCreate, own->spares, CU_EVENT_DISABLE_TIMING) == 0)
        own->spare_count++;
    if (own->spare_count && CW_CALL(cuEventRecord, own->spares[own->spare_count - 1], stream) == 0)
        own->ring[own->marked++ % MAX_MARKS] = own->spares[--own->spare_count];
}

static bool try_mark(marks *own, CUstream stream) {
    if (own->marked - own->reached == MAX_MARKS && !is_reached(own, own->reached))
        return false;
    if (own->marked - own->reached >= RECENT && own->spare_count < FEW_SPARES) {
        if (own->asked_about < own->reached)
            own->asked_about = own->marked - 2;
        (void)is_reached(own, own->asked_about);
    }
    add_mark(own, stream);
    return true;
}

int cw_pace_try_renew(cw_pace *pace, CUstream stream) {
    // This handle names another stream in each thread.
    if (!pace->marks && stream != CU_STREAM_PER_THREAD)
        pace->marks = calloc(1, sizeof *pace->marks);
    if (pace->marks && !try_mark(pace->marks, stream))
        return 0;
    pace->credit = CW_PACE_STRIDE;
    return 1;
}

void cw_pace_destroy(cw_pace *pace) {
    marks *own = pace->marks;
    while (own && own->reached < own->marked)
        cw_cu.cuEventDestroy(own->ring[own->reached++ % MAX_MARKS]);
    while (own && own->spare_count)
        cw_cu.cuEventDestroy(own->spares[--own->spare_count]);
    free(own);
}
