// Keeping a resource resident where it is, so that its address may be read.
#pragma once

#include "core/base/types.h"

// Until cw_resource_unhold. It can't be freed meanwhile.
int cw_resource_hold(cw_resource *resource);
void cw_resource_unhold(cw_resource *resource);
