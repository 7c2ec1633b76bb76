// Which strides the driver's own copy and fill nodes handle well.
#pragma once

#include "core/base/layout.h"

// Whether rows and planes of these strides are what the driver calls pitched.
bool cw_pairing_is_pitched(const cw_pairing *pairing, long long row, long long rows,
                           long long plane);
bool cw_pairing_has_narrow_rows(const cw_pairing *pairing);
