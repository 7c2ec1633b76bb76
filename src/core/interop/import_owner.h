// Keeps the owner of imported bytes until the work that was queued on them has finished.
#pragma once

#include "core/base/types.h"

typedef struct cw_import_owner cw_import_owner;
// Takes several owners at once, since it has to take the GIL. Runs on any thread, with no lock.
typedef void (*cw_owners_release)(void *const *owners, size_t count);

// Does not block. On failure the owner is still the caller's.
cw_import_owner *cw_import_owner_create(cw_access bytes, void *owner, cw_owners_release release);
// Never waits for the GPU. At exit and in a forked child the owner is leaked.
void cw_import_owner_end(cw_import_owner *import);

// Has the history forget the work on its bytes that has finished. Leaves the latest failure alone.
void cw_import_owner_poll(cw_import_owner *import);
// Whether no work, transfer or hold is known that may need its bytes. Does not block.
bool cw_import_owner_is_unused(const cw_import_owner *import);
