// Host memory that cudawrap has page-locked, which the GPU can reach directly.
#pragma once

#include "core/base/types.h"

// Anonymous pages, aligned for huge pages and asking for them. `header` bytes, a whole number of
// pages, are mapped before the returned address. Does not block.
char *cw_host_map(size_t size, size_t header);

// Pins for all contexts. The device's primary context owns the registration, so that it outlives
// any other. Gives the owner, or NULL. Only for a device that `registers_host_memory`.
cw_context *cw_pinned_register(void *start, size_t size, const cw_context *user);
cw_context *cw_pinned_register_read_only(void *start, size_t size, const cw_context *user);
// Sends later transfers through staging again, while the memory is still pinned. Does not block.
void cw_pinned_forget(void *start);
// May wait for the whole device.
int cw_pinned_unregister(void *start, cw_context *owner);
// Whether the bytes lie in one registration that is safe for DMA. Does not block.
bool cw_pinned_covers(const void *start, size_t size);

// Pinned pages that cudawrap has mapped, or where those can't be registered, the driver.
typedef struct {
    char *start;
    size_t size;
    cw_context *owner;
    bool is_the_drivers;
} cw_pinned_buffer;

// For cudawrap's own use, so a forked child does not get them.
int cw_pinned_buffer_create(cw_pinned_buffer *buffer, size_t size, const cw_context *user);
// For an array. A forked child gets a copy, since it may have kept a view; but not of the driver's.
int cw_pinned_buffer_create_inherited(cw_pinned_buffer *buffer, size_t size,
                                      const cw_context *user);
void cw_pinned_buffer_destroy(cw_pinned_buffer *buffer);
