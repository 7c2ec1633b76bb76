// Which nodes last wrote each address, and which have read it since. Nothing here blocks.
#pragma once

#include "core/base/address_map.h"
#include "core/base/vector.h"

typedef struct cw_node cw_node;

// All zeros is an empty record.
typedef struct {
    cw_address_map segments; // they tile all addresses
    struct cw_access_map_entry *entries;
} cw_access_map;

void cw_access_map_clear(cw_access_map *map);
// Appends the recorded nodes that conflict with the span, some of them more than once.
int cw_access_map_find(const cw_access_map *map, cw_span span, cw_vector *nodes);
// If the node `follows` all that conflicts with the span, its write makes those redundant.
// After a failure the record must be cleared.
int cw_access_map_add(cw_access_map *map, cw_span span, cw_node *node, bool follows);
