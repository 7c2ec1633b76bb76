// Making room for what the driver allocates for itself. It never says how much that is.
#pragma once

#include "core/order/context.h"
#include "core/order/room.h"

// Takes the cheapest step that is left, and gives 1, 0 if none is, or -1. Needs the context entered
// and not locked.
int cw_driver_room_make(cw_context *context, cw_room *room);
