#include "core/base/vector.h"

#include <stdlib.h>
#include <string.h>

int cw_vector_reserve(cw_vector *list, size_t count, size_t item_size) {
    if (count <= list->capacity)
        return 0;
    size_t capacity = CW_MAX(CW_MAX(count, 2 * list->capacity), 8);
    void *items = reallocarray(list->items, capacity, item_size);
    if (!items)
        return CW_FAIL_NO_MEMORY();
    list->items = items;
    list->capacity = capacity;
    return 0;
}

int cw_vector_append(cw_vector *list, const void *item, size_t item_size) {
    if (cw_vector_reserve(list, list->count + 1, item_size))
        return -1;
    memcpy((char *)list->items + list->count++ * item_size, item, item_size);
    return 0;
}
