#include "core/order/outcome.h"

#include <stdlib.h>

cw_outcome *cw_outcome_retain(cw_outcome *outcome) {
    if (outcome)
        outcome->refs++;
    return outcome;
}

void cw_outcome_release(cw_outcome *outcome) {
    if (outcome && --outcome->refs == 0)
        free(outcome);
}

int cw_outcome_report_once(cw_outcome *failed, const char *where) {
    if (!failed || atomic_exchange(&failed->reported, true))
        return 0;
    *cw_error_last() = failed->error;
    cw_error_append(" This ended an earlier asynchronous transfer %s.", where);
    return -1;
}
