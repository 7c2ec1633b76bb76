#include "sys/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local cw_error last;

cw_error *cw_error_last(void) {
    return &last;
}

void cw_error_set(cw_error_kind kind, const char *format, ...) {
    last.kind = kind;
    last.code = 0;
    last.function = "";
    last.is_final = false;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(last.message, sizeof last.message, format, values);
    va_end(values);
}

void cw_error_append(const char *format, ...) {
    size_t used = strlen(last.message);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(last.message + used, sizeof last.message - used, format, values);
    va_end(values);
}
