// Fills a table of function pointers from a shared library.
#pragma once

typedef struct {
    const char *name;
    void *slot; /* the address of a function pointer */
} cw_symbol;

// `symbols` ends with a NULL name. Returns NULL, or the loader's complaint.
const char *cw_symbols_load(const char *path, const cw_symbol *symbols);
