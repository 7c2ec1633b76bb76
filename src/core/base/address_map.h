// Sets of address ranges that don't overlap, searched by address. The caller locks.
#pragma once

#include "core/base/types.h"

// A member of whatever lies at [begin, end).
typedef struct {
    size_t begin, end;
} cw_address_range;

// All zeros is an empty map.
typedef struct {
    void *tree;
} cw_address_map;

// Gives 1, 0 if the range overlaps one that is in the map already, or -1.
int cw_address_map_insert(cw_address_map *map, cw_address_range *range);
void cw_address_map_remove(cw_address_map *map, const cw_address_range *range);
// NULL if no range holds the address.
cw_address_range *cw_address_map_find(const cw_address_map *map, size_t address);
// Passes each range to `release`.
void cw_address_map_clear(cw_address_map *map, void (*release)(void *range));
