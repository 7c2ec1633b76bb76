// Pool memory that was dropped after export. Work that cudawrap can't see may be queued on it, so
// it is freed only after the whole context has been waited for. So is memory that could not be
// freed.
#pragma once

#include "core/memory/allocation.h"

// These two need the context locked.
// The record lets go of its context, which it must not keep alive, so the caller has to hold that.
void cw_quarantine_add(cw_allocation *allocation);
// Whether an allocation should wait to empty it.
bool cw_quarantine_is_full(const cw_context *context);

// These two need it entered.
// Waits for the whole context, and frees the memory. Gives what cw_context_wait_idle does.
int cw_quarantine_empty(cw_context *context);
// For a context that is idle, and that no one else can reach.
void cw_quarantine_destroy(cw_context *context);

// Frees a dropped allocation that is in no list, or else adds it. Needs it entered and locked.
void cw_quarantine_unless_freed(cw_allocation *allocation);
