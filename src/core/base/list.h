// Circular lists whose links lie in their elements. Nothing here blocks.
#pragma once

#include "core/base/types.h"

// The head is a link that belongs to no element.
typedef struct cw_link {
    struct cw_link *prev, *next;
} cw_link;

static inline void cw_link_init(cw_link *link) {
    link->prev = link->next = link;
}

static inline bool cw_link_is_alone(const cw_link *link) {
    return link->next == link;
}

static inline void cw_link_append(cw_link *head, cw_link *link) {
    link->prev = head->prev;
    link->next = head;
    head->prev->next = link;
    head->prev = link;
}

static inline void cw_link_remove(cw_link *link) {
    link->prev->next = link->next;
    link->next->prev = link->prev;
    cw_link_init(link);
}
