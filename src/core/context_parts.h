// Builds and tears down what the layers keep for each context.
#pragma once

#include "core/base/types.h"

// Call before the first context is made.
void cw_context_parts_install(void);
