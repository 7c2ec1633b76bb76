// Failures below Python. A function that fails returns -1 or NULL and leaves the cause here.
#pragma once

#include <stdbool.h>

#include "sys/inlining.h"

typedef enum {
    CW_ERROR_STATE,  // cudawrap.Error
    CW_ERROR_DRIVER, // cudawrap.DriverError, and its two subclasses
    CW_ERROR_NO_DEVICE,
    CW_ERROR_DEVICE_MEMORY,
    CW_ERROR_HOST_MEMORY,
    CW_ERROR_VALUE,
    CW_ERROR_KEY,
    CW_ERROR_BUFFER,
    CW_ERROR_RAISED, // a hook has set a Python exception already
} cw_error_kind;

typedef struct {
    cw_error_kind kind;
    int code;             // the driver's result, or 0
    const char *function; // the driver function that gave it, or ""
    bool is_final;        // for a lack of device memory: all has been done to make room
    char message[1000];
} cw_error;

// The calling thread's latest failure.
cw_error *cw_error_last(void);

CW_COLD __attribute__((format(printf, 2, 3))) void cw_error_set(cw_error_kind kind,
                                                                const char *format, ...);
// Adds to the latest failure's message.
__attribute__((format(printf, 1, 2))) void cw_error_append(const char *format, ...);

// Sets the failure and evaluates to -1.
#define CW_FAIL(...) (cw_error_set(__VA_ARGS__), -1)
#define CW_FAIL_NO_MEMORY() CW_FAIL(CW_ERROR_HOST_MEMORY, "out of host memory")
