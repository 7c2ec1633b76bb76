#include "core/casts/narrow_casts.h"

#include <string.h>

#include "core/casts/narrow_float.h"

static const struct {
    const char *name;
    cw_narrow_format format;
} types[] = {
    {"bfloat16", {16, 7, 127, 0x7F7F, 0x7F80, 0x7FC0, 0}},
    {"float8_e3m4", {8, 4, 3, 0x6F, 0x70, 0x78, 0}},
    {"float8_e4m3", {8, 3, 7, 0x77, 0x78, 0x7C, 0}},
    {"float8_e4m3fn", {8, 3, 7, 0x7E, 0x7F, 0x7F, 0}},
    {"float8_e4m3fnuz", {8, 3, 8, 0x7F, 0x80, 0x80, 0}},
    {"float8_e4m3b11fnuz", {8, 3, 11, 0x7F, 0x80, 0x80, 0}},
    {"float8_e5m2", {8, 2, 15, 0x7B, 0x7C, 0x7E, 0}},
    {"float8_e5m2fnuz", {8, 2, 16, 0x7F, 0x80, 0x80, 0}},
};

#define DEFINE_LOOP(attributes, name, from, to, known_format, element)                             \
    attributes static void name(const void *restrict source, void *restrict target, size_t groups, \
                                const void *given) {                                               \
        const cw_narrow_format format = known_format;                                              \
        const from *in = source;                                                                   \
        to *out = target;                                                                          \
        int ignored = 0;                                                                           \
        (void)given, (void)ignored;                                                                \
        for (size_t i = 0; i < groups * CW_CAST_GROUP; i++)                                        \
            out[i] = (to)element;                                                                  \
    }
#define DEFINE_LOOPS(attributes, name, code, known_format)                                         \
    DEFINE_LOOP(attributes, name##_to_float, code, float, known_format,                            \
                cw_narrow_to_float(format, in[i]))                                                 \
    DEFINE_LOOP(attributes, name##_from_float, float, code, known_format,                          \
                cw_narrow_from_float(format, in[i], &ignored))                                     \
    DEFINE_LOOP(attributes, name##_from_double, double, code, known_format,                        \
                cw_narrow_from_float(format, cw_round_to_odd(in[i]), &ignored))                    \
    static const cw_cast_loop name[] = {name##_to_float, name##_from_float, name##_from_double};

DEFINE_LOOPS(, bfloat16, uint16_t, types[0].format)
DEFINE_LOOPS(, float8, uint8_t, *(const cw_narrow_format *)given)
DEFINE_LOOPS(CW_WIDE_VECTORS, wide_bfloat16, uint16_t, types[0].format)
DEFINE_LOOPS(CW_WIDE_VECTORS, wide_float8, uint8_t, *(const cw_narrow_format *)given)

static cw_cast find(const char *type, int direction) {
    const cw_cast_loop *loops[2][2] = {{float8, wide_float8}, {bfloat16, wide_bfloat16}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(type, types[i].name) == 0)
            return (cw_cast){loops[types[i].format.width == 16][cw_casts_are_wide()][direction],
                             &types[i].format};
    return (cw_cast){0};
}

cw_cast cw_narrow_cast_to_float(const char *type) {
    return find(type, 0);
}

cw_cast cw_narrow_cast_from(bool is_double, const char *type) {
    return find(type, 1 + is_double);
}
