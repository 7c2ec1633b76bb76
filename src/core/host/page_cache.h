// Host memory for downloads and spills. A download into new pages is mostly page faults, so freed
// blocks are kept, up to a cap, and those that get used again are pinned for direct DMA.
#pragma once

#include "core/base/types.h"

// Neither calls the driver, so the GIL may be held. Both work in a forked child.
void *cw_page_cache_allocate(size_t size);
void cw_page_cache_free(void *pages);
size_t cw_page_cache_capacity(const void *pages);

// Failing to pin only costs speed.
void cw_page_cache_pin_if_recycled(void *pages, const cw_context *user);
// Releases the blocks that are kept; pinned ones go by way of the clean-up thread.
void cw_page_cache_trim(void);
