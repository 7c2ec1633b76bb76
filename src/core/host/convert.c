#include "core/host/convert.h"

#include <fenv.h>
#include <string.h>

#include "core/host/copy_bytes.h"
#include "core/host/swap.h"

// Two of these stay in the first-level cache.
#define BLOCK_BYTES (12 * CW_KIB)

typedef struct {
    _Alignas(64) char bytes[BLOCK_BYTES];
} block;

// `to` is a block, and so has room for whole groups.
static void cast(const cw_conversion *conversion, const char *from, size_t from_size, char *to,
                 size_t count) {
    const cw_cast *casts = conversion->casts;
    size_t groups = (count + CW_CAST_GROUP - 1) / CW_CAST_GROUP;
    block padded, between;
    if (count % CW_CAST_GROUP) {
        from = memcpy(padded.bytes, from, count * from_size);
        memset(padded.bytes + count * from_size, 0, (groups * CW_CAST_GROUP - count) * from_size);
    }
    casts[0].loop(from, casts[1].loop ? between.bytes : to, groups, casts[0].format);
    if (casts[1].loop)
        casts[1].loop(between.bytes, to, groups, casts[1].format);
}

static void pack_block(const cw_packing *packing, int swap, const cw_conversion *conversion,
                       size_t first, size_t count) {
    size_t from_size = conversion->host_itemsize, to_size = conversion->device_itemsize;
    block gathered, converted;
    char *from = packing->strided + packing->side->src_offset + first * from_size;
    if (packing->side->ndim || swap || (uintptr_t)from % from_size) {
        from = gathered.bytes;
        cw_pack(&(cw_packing){packing->side, packing->strided, from, first * from_size,
                              count * from_size, false});
        cw_swap_bytes(from, count * from_size, swap);
    }
    cast(conversion, from, from_size, converted.bytes, count);
    cw_copy_bytes(packing->buffer + (first * to_size - packing->first), converted.bytes,
                  count * to_size, packing->streams);
}

static void unpack_block(const cw_packing *packing, int swap, const cw_conversion *conversion,
                         size_t first, size_t count) {
    size_t from_size = conversion->device_itemsize, to_size = conversion->host_itemsize;
    block converted;
    cast(conversion, packing->buffer + (first * from_size - packing->first), from_size,
         converted.bytes, count);
    cw_swap_bytes(converted.bytes, count * to_size, swap);
    cw_unpack(&(cw_packing){packing->side, packing->strided, converted.bytes, first * to_size,
                            count * to_size, packing->streams});
}

CW_APART static void convert(const cw_packing *packing, int swap, const cw_conversion *conversion,
                             bool packs) {
    size_t size = conversion->device_itemsize, end = (packing->first + packing->count) / size;
    size_t widest = CW_MAX(size, conversion->host_itemsize);
    size_t step = BLOCK_BYTES / CW_MAX(widest, conversion->casts[1].loop ? sizeof(double) : 0);
    feclearexcept(FE_ALL_EXCEPT);
    for (size_t first = packing->first / size; first < end; first += step)
        (packs ? pack_block : unpack_block)(packing, swap, conversion, first,
                                            CW_MIN(step, end - first));
    int raised = fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
    if (raised && conversion->raised)
        atomic_fetch_or(conversion->raised, raised);
}

void cw_convert_pack(const cw_packing *packing, int swap, const cw_conversion *conversion) {
    if (conversion) {
        convert(packing, swap, conversion, true);
    } else {
        cw_pack(packing);
        cw_swap_bytes(packing->buffer, packing->count, swap);
    }
}

void cw_convert_unpack(const cw_packing *packing, int swap, const cw_conversion *conversion) {
    if (conversion) {
        convert(packing, swap, conversion, false);
    } else {
        cw_swap_bytes(packing->buffer, packing->count, swap);
        cw_unpack(packing);
    }
}
