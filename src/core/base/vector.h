// A growing array of items of one type. Nothing here blocks.
#pragma once

#include "core/base/types.h"

// All zeros is an empty list, and free(items) ends one.
typedef struct {
    void *items;
    size_t count, capacity;
} cw_vector;

#define CW_ITEMS(list, type) ((type *)(list)->items)

// Makes room for `count` items in all.
int cw_vector_reserve(cw_vector *list, size_t count, size_t item_size);
int cw_vector_append(cw_vector *list, const void *item, size_t item_size);

static inline int cw_vector_append_pointer(cw_vector *list, void *pointer) {
    return cw_vector_append(list, (const void *)&pointer, sizeof pointer);
}
