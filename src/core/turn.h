// A lock that may be held while waiting for the GPU. Unlike a mutex's, the wait for it ends on
// Ctrl-C.
#pragma once

#include "core/types.h"

// All zeros is a free one.
typedef struct {
    atomic_ulong holder;
} cw_turn;

// `refusal` is the error for a thread that holds it already, as one in a signal handler may.
int cw_turn_take(cw_turn *turn, const char *refusal);
void cw_turn_end(cw_turn *turn);
