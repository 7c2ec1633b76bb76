// How some background work ended. A failure is reported once, by whoever meets it first.
// Nothing here blocks.
#pragma once

#include "core/base/types.h"

// The first member of a block from malloc, which its last release frees.
typedef struct {
    atomic_size_t refs;
    bool failed;
    atomic_bool reported;
    cw_error error;
} cw_outcome;

// Both take NULL.
cw_outcome *cw_outcome_retain(cw_outcome *outcome);
void cw_outcome_release(cw_outcome *outcome);
// Fails with the error of a transfer that failed, unless that has been reported. Takes NULL.
int cw_outcome_report_once(cw_outcome *failed, const char *where);
