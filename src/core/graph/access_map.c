#include "core/graph/access_map.h"

#include <search.h>
#include <stdlib.h>

// Lists never change once made, so the halves of a split segment share them.
typedef struct cw_access_map_entry {
    cw_node *node;
    const struct cw_access_map_entry *next;
    struct cw_access_map_entry *older; // among all of the record's
} entry;

typedef struct segment {
    size_t begin, end;
    const entry *writers, *readers;
    struct segment *next;
} segment;

// Ranges that overlap are equal.
static int compare(const void *left, const void *right) {
    const segment *a = left, *b = right;
    return (a->begin >= b->end) - (b->begin >= a->end);
}

static segment *segment_at(const cw_access_map *access_map, size_t address) {
    segment key = {.begin = address, .end = address + 1};
    segment **found = (segment **)tfind(&key, &access_map->segments, compare);
    return found ? *found : NULL;
}

void cw_access_map_clear(cw_access_map *access_map) {
    tdestroy(access_map->segments, free);
    while (access_map->entries) {
        entry *older = access_map->entries->older;
        free(access_map->entries);
        access_map->entries = older;
    }
    access_map->segments = NULL;
}

static int append_all(cw_vector *nodes, const entry *each) {
    for (; each; each = each->next)
        if (cw_vector_append_pointer(nodes, each->node))
            return -1;
    return 0;
}

int cw_access_map_find(const cw_access_map *access_map, cw_span span, cw_vector *nodes) {
    const segment *each = span.begin < span.end ? segment_at(access_map, span.begin) : NULL;
    for (; each && each->begin < span.end; each = each->next)
        if (append_all(nodes, each->writers) || (span.writes && append_all(nodes, each->readers)))
            return -1;
    return 0;
}

static segment *insert(cw_access_map *access_map, segment value) {
    segment *made = malloc(sizeof *made);
    if (made)
        *made = value;
    if (made && tsearch(made, &access_map->segments, compare))
        return made;
    free(made);
    (void)CW_FAIL_NO_MEMORY();
    return NULL;
}

// Gives the segment that starts at the address.
static segment *split_at(cw_access_map *access_map, size_t address) {
    segment *lower = segment_at(access_map, address);
    if (lower->begin == address)
        return lower;
    segment upper = *lower;
    upper.begin = lower->end = address;
    return lower->next = insert(access_map, upper);
}

static int prepend(cw_access_map *access_map, const entry **list, cw_node *node) {
    if (*list && (*list)->node == node)
        return 0;
    entry *made = malloc(sizeof *made);
    if (!made)
        return CW_FAIL_NO_MEMORY();
    *made = (entry){node, *list, access_map->entries};
    *list = access_map->entries = made;
    return 0;
}

static void merge_and_forget(cw_access_map *access_map, segment *first, size_t end) {
    while (first->end < end) {
        segment *merged = first->next;
        tdelete(merged, &access_map->segments, compare);
        first->end = merged->end;
        first->next = merged->next;
        free(merged);
    }
    first->writers = first->readers = NULL;
}

int cw_access_map_add(cw_access_map *access_map, cw_span span, cw_node *node, bool follows) {
    if (span.begin >= span.end)
        return 0;
    if (!access_map->segments && !insert(access_map, (segment){.end = SIZE_MAX}))
        return -1;
    segment *each = split_at(access_map, span.begin);
    if (!each || (span.end < SIZE_MAX && !split_at(access_map, span.end)))
        return -1;
    if (span.writes && follows)
        merge_and_forget(access_map, each, span.end);
    for (; each && each->begin < span.end; each = each->next)
        if (prepend(access_map, span.writes ? &each->writers : &each->readers, node))
            return -1;
    return 0;
}
