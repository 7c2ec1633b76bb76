#include "core/graph/access_map.h"

#include <stdlib.h>

// Lists never change once made, so the halves of a split segment share them.
typedef struct cw_access_map_entry {
    cw_node *node;
    const struct cw_access_map_entry *next;
    struct cw_access_map_entry *older; // among all of the record's
} entry;

typedef struct segment {
    cw_address_range range;
    const entry *writers, *readers;
    struct segment *next;
} segment;

static segment *segment_at(const cw_access_map *map, size_t address) {
    return (segment *)cw_address_map_find(&map->segments, address);
}

void cw_access_map_clear(cw_access_map *map) {
    cw_address_map_clear(&map->segments, free);
    while (map->entries) {
        entry *older = map->entries->older;
        free(map->entries);
        map->entries = older;
    }
}

static int append_all(cw_vector *nodes, const entry *each) {
    for (; each; each = each->next)
        if (cw_vector_append_pointer(nodes, each->node))
            return -1;
    return 0;
}

int cw_access_map_find(const cw_access_map *map, cw_span span, cw_vector *nodes) {
    const segment *each = span.begin < span.end ? segment_at(map, span.begin) : NULL;
    for (; each && each->range.begin < span.end; each = each->next)
        if (append_all(nodes, each->writers) || (span.writes && append_all(nodes, each->readers)))
            return -1;
    return 0;
}

static segment *insert(cw_access_map *map, segment value) {
    segment *made = malloc(sizeof *made);
    if (made)
        *made = value;
    if (made && cw_address_map_insert(&map->segments, &made->range) == 1)
        return made;
    free(made);
    (void)CW_FAIL_NO_MEMORY();
    return NULL;
}

// Gives the segment that starts at the address.
static segment *split_at(cw_access_map *map, size_t address) {
    segment *lower = segment_at(map, address);
    if (lower->range.begin == address)
        return lower;
    segment upper = *lower;
    upper.range.begin = lower->range.end = address;
    return lower->next = insert(map, upper);
}

static int prepend(cw_access_map *map, const entry **list, cw_node *node) {
    if (*list && (*list)->node == node)
        return 0;
    entry *made = malloc(sizeof *made);
    if (!made)
        return CW_FAIL_NO_MEMORY();
    *made = (entry){node, *list, map->entries};
    *list = map->entries = made;
    return 0;
}

static void merge_and_forget(cw_access_map *map, segment *first, size_t end) {
    while (first->range.end < end) {
        segment *merged = first->next;
        cw_address_map_remove(&map->segments, &merged->range);
        first->range.end = merged->range.end;
        first->next = merged->next;
        free(merged);
    }
    first->writers = first->readers = NULL;
}

int cw_access_map_add(cw_access_map *map, cw_span span, cw_node *node, bool follows) {
    if (span.begin >= span.end)
        return 0;
    if (!map->segments.tree && !insert(map, (segment){.range.end = SIZE_MAX}))
        return -1;
    segment *each = split_at(map, span.begin);
    if (!each || (span.end < SIZE_MAX && !split_at(map, span.end)))
        return -1;
    if (span.writes && follows)
        merge_and_forget(map, each, span.end);
    for (; each && each->range.begin < span.end; each = each->next)
        if (prepend(map, span.writes ? &each->writers : &each->readers, node))
            return -1;
    return 0;
}
