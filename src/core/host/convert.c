#include "core/host/convert.h"

#include <fenv.h>
#include <string.h>

#include "core/casts/narrow_casts.h"
#include "core/host/copy_bytes.h"
#include "core/host/swap.h"

// Two of these stay in the first-level cache.
#define BLOCK_BYTES (12 * CW_KIB)
// With no layout to find the way in, blocks can be so short that one's reads overlap with the
// writes of the one before.
#define DENSE_BLOCK_BYTES 1024
#define PREFETCH_DISTANCE 4096

typedef struct {
    _Alignas(CW_CACHE_LINE) char bytes[BLOCK_BYTES];
} block;

typedef struct {
    const cw_packing *packing;
    int swap;
    size_t from_size, to_size;
    cw_cast casts[2];
} job;

void cw_conversion_raise(const cw_conversion *conversion, int flags) {
    if (flags && conversion->raised)
        atomic_fetch_or(conversion->raised, flags);
}

cw_types cw_conversion_types(const cw_conversion *conversion, CUdeviceptr complaints) {
    return (cw_types){*conversion->from, *conversion->to, conversion->raised ? complaints : 0};
}

static void cast_groups(const cw_cast casts[2], const char *from, char *to, size_t groups) {
    block between;
    casts[0].loop(from, casts[1].loop ? between.bytes : to, groups, casts[0].format);
    if (casts[1].loop)
        casts[1].loop(between.bytes, to, groups, casts[1].format);
}

// Gives where the result is. `to` is a block, and so has room for whole groups.
static char *cast(const job *task, char *from, char *to, size_t count) {
    if (!task->casts[0].loop)
        return from;
    size_t rest = count % CW_CAST_GROUP, whole = count - rest;
    cast_groups(task->casts, from, to, whole / CW_CAST_GROUP);
    if (rest) {
        double _Complex padded[CW_CAST_GROUP] = {0};
        memcpy(padded, from + whole * task->from_size, rest * task->from_size);
        cast_groups(task->casts, (char *)padded, to + whole * task->to_size, 1);
    }
    return to;
}

static char *swap_into(block *to, char *from, size_t count, int width) {
    if (!width)
        return from;
    cw_swap_groups(to->bytes, from, count, (size_t)width);
    return to->bytes;
}

static void pack_block(const job *task, size_t first, size_t count) {
    const cw_packing *packing = task->packing;
    size_t from_size = task->from_size, to_size = task->to_size;
    block gathered, converted;
    char *from = packing->strided + packing->side->src_offset + first * from_size;
    for (size_t line = 0; !packing->side->ndim && line < count * from_size; line += CW_CACHE_LINE)
        __builtin_prefetch(from + PREFETCH_DISTANCE + line, 0, 2);
    if (packing->side->ndim || (!task->swap && (uintptr_t)from % from_size)) {
        from = gathered.bytes;
        cw_pack(&(cw_packing){packing->side, packing->strided, from, first * from_size,
                              count * from_size, false});
    }
    from = swap_into(&gathered, from, count * from_size, task->swap);
    cw_copy_bytes(packing->buffer + (first * to_size - packing->first),
                  cast(task, from, converted.bytes, count), count * to_size, packing->streams);
}

static void unpack_block(const job *task, size_t first, size_t count) {
    const cw_packing *packing = task->packing;
    size_t from_size = task->from_size, to_size = task->to_size;
    block converted;
    char *numbers =
        cast(task, packing->buffer + (first * from_size - packing->first), converted.bytes, count);
    numbers = swap_into(&converted, numbers, count * to_size, task->swap);
    cw_unpack(&(cw_packing){packing->side, packing->strided, numbers, first * to_size,
                            count * to_size, packing->streams});
}

CW_APART static void convert(const cw_packing *packing, int swap, const cw_conversion *conversion,
                             bool packs) {
    job task = {packing, swap, CW_MAX((size_t)swap, 1), CW_MAX((size_t)swap, 1), {{0}}};
    if (conversion) {
        task.from_size = (size_t)conversion->from->size;
        task.to_size = (size_t)conversion->to->size;
        cw_casts_between(conversion->from, conversion->to, task.casts);
    }
    size_t size = packs ? task.to_size : task.from_size;
    size_t end = (packing->first + packing->count) / size;
    size_t widest = CW_MAX(task.from_size, task.to_size);
    size_t step = (packing->side->ndim ? BLOCK_BYTES : DENSE_BLOCK_BYTES) /
                  CW_MAX(widest, task.casts[1].loop ? sizeof(double) : 0);
    feclearexcept(FE_ALL_EXCEPT);
    for (size_t first = packing->first / size; first < end; first += step)
        (packs ? pack_block : unpack_block)(&task, first, CW_MIN(step, end - first));
    if (conversion)
        cw_conversion_raise(conversion, fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID));
}

void cw_convert_pack(const cw_packing *packing, int swap, const cw_conversion *conversion) {
    if (conversion || swap)
        convert(packing, swap, conversion, true);
    else
        cw_pack(packing);
}

void cw_convert_unpack(const cw_packing *packing, int swap, const cw_conversion *conversion) {
    if (conversion || swap)
        convert(packing, swap, conversion, false);
    else
        cw_unpack(packing);
}
