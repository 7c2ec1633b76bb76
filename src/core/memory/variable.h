// A module's variable as memory that arrays can view. It keeps the module loaded.
#pragma once

#include "core/launch/module.h"
#include "core/memory/allocation.h"

cw_allocation *cw_variable_find(cw_module *module, const char *symbol);
