#include "core/host/swap.h"

#include "core/host/shuffle.h"

CW_APART void cw_swap_groups(char *buffer, size_t count, size_t width) {
    size_t shuffled = cw_shuffle_is_quick() ? count - count % CW_SHUFFLE_BYTES : 0;
    if (shuffled) {
        cw_shuffle reversal = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        cw_shuffle_repeat(reversal ^ (unsigned char)(width - 1), buffer, CW_SHUFFLE_BYTES, buffer,
                          CW_SHUFFLE_BYTES, (int64_t)(shuffled / CW_SHUFFLE_BYTES));
    }
    for (char *group = buffer + shuffled; group < buffer + count; group += width) {
        for (size_t i = 0; i < width / 2; i++) {
            char byte = group[i];
            group[i] = group[width - 1 - i];
            group[width - 1 - i] = byte;
        }
    }
}
