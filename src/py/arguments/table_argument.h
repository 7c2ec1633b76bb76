// Lists of arrays, for a pointer to pointers. The kernel gets a table of their addresses.
#pragma once

#include "py/arguments/place.h"

int cw_table_argument(const cw_place *place, PyObject *value);
// Needs all other arrays added, since it fixes where those in tables lie.
int cw_table_arguments_upload(cw_arguments *arguments);
