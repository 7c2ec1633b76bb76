#include "core/turn.h"

#include "core/wait.h"

static int try_take(void *subject) {
    cw_turn *turn = subject;
    unsigned long nobody = 0;
    return atomic_compare_exchange_strong(&turn->holder, &nobody, pthread_self());
}

int cw_turn_take(cw_turn *turn, const char *refusal) {
    if (turn->holder == pthread_self())
        return CW_FAIL(CW_ERROR_STATE, "%s", refusal);
    return cw_wait_until(try_take, turn);
}

void cw_turn_end(cw_turn *turn) {
    turn->holder = 0;
}
