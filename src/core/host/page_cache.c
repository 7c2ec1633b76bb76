#include "core/host/page_cache.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/cleanup.h"
#include "core/base/list.h"
#include "core/base/lock.h"
#include "core/base/runtime.h"
#include "core/host/pinned.h"
#include "core/order/context.h"
#include "sys/machine.h"

#define MAX_KEPT_BLOCKS 64
#define LARGEST_CAP (4096 * CW_MIB)
#define CAP_SHARE_OF_MEMORY 8

// Lies in the page before the memory that it describes.
typedef struct {
    size_t capacity;
    bool recycled;
    cw_context *pinned_by;
    cw_link link;
    cw_task teardown;
} block;

static cw_lock lock = CW_LOCK(CW_RANK_PAGE_CACHE);
static cw_link kept = {&kept, &kept}; // oldest first
static size_t kept_blocks, kept_bytes;
static atomic_size_t pinned_bytes, known_cap;

// Bounds the bytes kept and, apart from that, the bytes pinned.
static size_t cap(void) {
    if (!known_cap)
        known_cap = 1 + CW_MIN(cw_machine_available_memory() / CAP_SHARE_OF_MEMORY, LARGEST_CAP);
    return known_cap;
}

static block *block_of(const void *pages) {
    return (block *)((char *)pages - getpagesize());
}

static char *pages_of(block *header) {
    return (char *)header + getpagesize();
}

static void unmap(block *header) {
    munmap(header, (size_t)getpagesize() + header->capacity);
}

static void unpin_and_unmap(cw_task *task) {
    block *header = CW_CONTAINER(task, block, teardown);
    if (cw_pinned_unregister(pages_of(header), header->pinned_by) == 0) {
        pinned_bytes -= header->capacity;
        unmap(header);
    }
}

static void release(block *header) {
    if (header->pinned_by && !cw_runtime_is_forked())
        cw_cleanup_defer(&header->teardown);
    else
        unmap(header);
}

static block *unkeep(cw_link *link) {
    block *header = CW_CONTAINER(link, block, link);
    cw_link_remove(link);
    kept_blocks--;
    kept_bytes -= header->capacity;
    return header;
}

static void keep_at_most(size_t blocks, size_t bytes) {
    for (;;) {
        cw_lock_take(&lock);
        block *oldest = kept_blocks > blocks || kept_bytes > bytes ? unkeep(kept.next) : NULL;
        cw_lock_release(&lock);
        if (!oldest)
            return;
        release(oldest);
    }
}

static block *take_kept(size_t size) {
    block *found = NULL;
    cw_lock_take(&lock);
    for (cw_link *link = kept.prev; !found && link != &kept; link = link->prev) {
        size_t capacity = CW_CONTAINER(link, block, link)->capacity;
        if (capacity >= size && capacity - size <= size / 4)
            found = unkeep(link);
    }
    cw_lock_release(&lock);
    return found;
}

void *cw_page_cache_allocate(size_t size) {
    size = CW_MAX(size, 1);
    block *header = cw_runtime_is_forked() ? NULL : take_kept(size);
    if (header) {
        header->recycled = true;
        return pages_of(header);
    }
    char *pages = cw_host_map(size, (size_t)getpagesize());
    if (pages)
        *block_of(pages) = (block){.capacity = size, .teardown.run = unpin_and_unmap};
    return pages;
}

void cw_page_cache_free(void *pages) {
    if (!pages)
        return;
    block *header = block_of(pages);
    // A fork since it was pinned has made the registration useless.
    if (cw_runtime_is_forked() || header->capacity > cap() ||
        (header->pinned_by && !cw_pinned_covers(pages, header->capacity))) {
        release(header);
        return;
    }
    cw_lock_take(&lock);
    cw_link_append(&kept, &header->link);
    kept_blocks++;
    kept_bytes += header->capacity;
    cw_lock_release(&lock);
    keep_at_most(MAX_KEPT_BLOCKS, cap());
}

size_t cw_page_cache_capacity(const void *pages) {
    return block_of(pages)->capacity;
}

void cw_page_cache_pin_if_recycled(void *pages, const cw_context *user) {
    block *header = block_of(pages);
    if (!header->recycled || header->pinned_by || !user->traits.registers_host_memory)
        return;
    if (atomic_fetch_add(&pinned_bytes, header->capacity) + header->capacity <= cap())
        header->pinned_by = cw_pinned_register(pages, header->capacity, user);
    if (!header->pinned_by)
        pinned_bytes -= header->capacity;
}

void cw_page_cache_trim(void) {
    keep_at_most(0, 0);
}
