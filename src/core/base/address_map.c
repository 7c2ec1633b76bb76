#include "core/base/address_map.h"

#include <search.h>

// Ranges that overlap are equal.
static int compare(const void *left, const void *right) {
    const cw_address_range *a = left, *b = right;
    return (a->begin >= b->end) - (b->begin >= a->end);
}

int cw_address_map_insert(cw_address_map *map, cw_address_range *range) {
    cw_address_range **stored = (cw_address_range **)tsearch(range, &map->tree, compare);
    return stored ? *stored == range : CW_FAIL_NO_MEMORY();
}

void cw_address_map_remove(cw_address_map *map, const cw_address_range *range) {
    tdelete(range, &map->tree, compare);
}

cw_address_range *cw_address_map_find(const cw_address_map *map, size_t address) {
    cw_address_range key = {address, address + 1};
    cw_address_range **found = (cw_address_range **)tfind(&key, &map->tree, compare);
    return found ? *found : NULL;
}

void cw_address_map_clear(cw_address_map *map, void (*release)(void *range)) {
    tdestroy(map->tree, release);
    map->tree = NULL;
}
