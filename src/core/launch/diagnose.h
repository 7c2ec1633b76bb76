// Explains a refused launch. The driver says only "invalid value", and checking first costs time.
#pragma once

#include "core/launch/launch_params.h"

// Both need the context entered.
// Fails if the geometry passes a limit.
int cw_diagnose_geometry(const cw_launch *launch);
// Replaces the latest failure with that one, if there is one.
CW_COLD void cw_diagnose_launch(const cw_launch *launch);
// The device memory that the driver must add for this kernel's local variables, at the least.
size_t cw_diagnose_local_memory(const cw_launch *launch);
