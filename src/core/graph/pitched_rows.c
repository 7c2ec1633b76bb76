#include "core/graph/pitched_rows.h"

// The driver crawls on rows narrower than this, which matters once there are many.
#define NARROW_ROW 256
#define MANY_ROWS 4096

bool cw_pairing_is_pitched(const cw_pairing *pairing, long long row, long long rows,
                           long long plane) {
    return row >= pairing->run && row <= INT32_MAX &&
           (pairing->ndim < 2 || (plane % row == 0 && plane / row >= rows));
}

bool cw_pairing_has_narrow_rows(const cw_pairing *pairing) {
    return pairing->run < NARROW_ROW && pairing->bytes / (size_t)pairing->run > MANY_ROWS;
}
