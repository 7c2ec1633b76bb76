// Ranges that may overlap, and finding one that meets a range, in logarithmic time. Nothing blocks.
#pragma once

#include "core/base/types.h"

typedef struct cw_interval {
    size_t begin, end;
    uint64_t serial; // no other in the tree has it
    // The tree's own. The last two cover the subtree.
    struct cw_interval *children[2];
    size_t last_end;
    uint64_t first_serial;
} cw_interval;

// A tree is its root, and NULL while it is empty.
void cw_interval_insert(cw_interval **tree, cw_interval *interval);
void cw_interval_remove(cw_interval **tree, const cw_interval *interval);
// Any that overlaps the range, with a serial below `before`; or NULL.
cw_interval *cw_interval_find(cw_interval *tree, size_t begin, size_t end, uint64_t before);
