// Twins of the product's built-in kernels, which also check what params.h asks of their callers.
#include "kernel.h"
#include "numbers.h"

#include "kernels/params.h"

// Where a walk is: an index, and the two addresses that it stands for.
typedef struct {
    const cw_walk *walk;
    long long index[CW_MAX_AXES];
    CUdeviceptr dst, src;
    unsigned long long left;
} cursor;

static void move_along(cursor *at, int axis, long long steps) {
    at->index[axis] += steps;
    at->dst += (CUdeviceptr)steps * (CUdeviceptr)at->walk->axes[axis].dst_stride;
    at->src += (CUdeviceptr)steps * (CUdeviceptr)at->walk->axes[axis].src_stride;
}

static cursor start_walk(const cw_walk *walk) {
    cursor at = {.walk = walk, .dst = walk->dst, .src = walk->src, .left = walk->count};
    unsigned long long rest = walk->first;
    for (int axis = walk->ndim - 1; axis >= 0; axis--) {
        unsigned long long extent = (unsigned long long)walk->axes[axis].extent;
        move_along(&at, axis, (long long)(rest % extent));
        rest /= extent;
    }
    return at;
}

// The units may not reach past the end of the last axis.
static void step(cursor *at, long long units) {
    at->left -= (unsigned long long)units;
    for (int axis = at->walk->ndim - 1; axis >= 0; axis--, units = 1) {
        move_along(at, axis, units);
        if (at->index[axis] < at->walk->axes[axis].extent)
            break;
        move_along(at, axis, -at->index[axis]);
    }
}

// How many units from here on are adjacent on both sides.
static long long dense_units(const cursor *at, int dst_size) {
    const cw_walk *walk = at->walk;
    int last = walk->ndim - 1;
    if (last < 0 || walk->axes[last].dst_stride != dst_size ||
        walk->axes[last].src_stride != walk->unit)
        return 1;
    return MIN(walk->axes[last].extent - at->index[last], (long long)at->left);
}

static unsigned long long total_units(const cw_walk *walk) {
    unsigned long long total = 1;
    for (int axis = 0; axis < walk->ndim; axis++)
        total *= (unsigned long long)walk->axes[axis].extent;
    return total;
}

static bool is_packed(const cw_walk *walk, bool is_dst, int size) {
    long long expected = size;
    for (int axis = walk->ndim - 1; axis >= 0; expected *= walk->axes[axis--].extent)
        if ((is_dst ? walk->axes[axis].dst_stride : walk->axes[axis].src_stride) != expected)
            return false;
    return ((is_dst ? walk->dst : walk->src) + walk->first * (size_t)size) % CW_PACKED_ALIGNMENT ==
           0;
}

// Such a divisor goes wrong first beside a multiple of the extent, and at large numbers.
static bool divides(cw_divisor by, unsigned long long extent) {
    unsigned long long last = (1ULL << CW_BATCH_INDEX_BITS) - 1, multiple = last / extent * extent;
    unsigned long long numbers[] = {extent - 1, extent, multiple - 1, multiple, last};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i] <= last &&
            (numbers[i] + (numbers[i] * by.multiplier >> 32)) >> by.shift != numbers[i] / extent)
            return false;
    return true;
}

static const char *find_batch_objection(const cw_walk *walk, int dst_size) {
    if (walk->batches > walk->count / CW_BATCH_UNITS)
        return "the batches are more than the range";
    if ((walk->dst_is_packed && !is_packed(walk, true, dst_size)) ||
        (walk->src_is_packed && !is_packed(walk, false, walk->unit)))
        return "a side is not packed";
    if (!walk->batches || (walk->dst_is_packed && walk->src_is_packed))
        return NULL;
    if (walk->ndim > CW_BATCH_AXES || total_units(walk) >> CW_BATCH_INDEX_BITS)
        return "the index space is too large for batches";
    for (int axis = 1; axis < walk->ndim; axis++)
        if (!divides(walk->divisors[axis], (unsigned long long)walk->axes[axis].extent))
            return "a divisor is wrong";
    return NULL;
}

static const char *find_walk_objection(const cw_walk *walk, int dst_size) {
    if (walk->unit < 1 || walk->unit > 16 || !powerof2(walk->unit))
        return "the unit is not 1, 2, 4, 8 or 16";
    if (walk->ndim < 0 || walk->ndim > CW_MAX_AXES)
        return "the number of axes is out of range";
    unsigned long long dst_bits = walk->dst, src_bits = walk->src;
    for (int axis = 0; axis < walk->ndim; axis++) {
        if (walk->axes[axis].extent < 1)
            return "an axis is empty";
        dst_bits |= (unsigned long long)walk->axes[axis].dst_stride;
        src_bits |= (unsigned long long)walk->axes[axis].src_stride;
    }
    if (dst_bits % (unsigned)dst_size || src_bits % (unsigned)walk->unit)
        return "the unit doesn't divide an address or a stride";
    if (walk->first > total_units(walk) || walk->count > total_units(walk) - walk->first)
        return "the range is outside the index space";
    return find_batch_objection(walk, dst_size);
}

static const char *find_transpose_objection(const cw_walk *walk, int dst_size, int side) {
    if (walk->first != 0 || walk->count != total_units(walk))
        return "the range is not all of the units";
    if (walk->ndim < 2 || walk->axes[walk->ndim - 1].dst_stride != dst_size ||
        walk->axes[walk->ndim - 2].src_stride != walk->unit)
        return "dst must be dense along the last axis, and src along the one before";
    long long down = (walk->axes[walk->ndim - 2].extent - 1) / side + 1;
    long long across = (walk->axes[walk->ndim - 1].extent - 1) / side + 1, count = down * across;
    for (int i = 0; i < walk->ndim - 2; i++)
        count *= walk->axes[i].extent;
    if (walk->tiles.down != down || walk->tiles.across != across || walk->tiles.count != count ||
        !divides(walk->tiles.by_down, (size_t)down) ||
        !divides(walk->tiles.by_across, (size_t)across))
        return "the tiles are miscounted";
    return NULL;
}

static const char *find_gather_objection(const cw_walk *walk) {
    if (walk->first != 0 || walk->batches % CW_GATHERED_BATCHES)
        return "the batches are not whole";
    const cw_axis *last = &walk->axes[walk->ndim - 1];
    if (last->extent < 2 || !divides(walk->divisors[walk->ndim - 1], (size_t)last->extent))
        return "the last axis does not suit it";
    CUdeviceptr word = 0;
    cursor at = start_walk(walk);
    for (size_t i = 0; i < walk->batches * CW_BATCH_UNITS; i++, step(&at, 1)) {
        word = i % 4 ? word : at.dst;
        if (word % 4 || at.dst != word + i % 4)
            return "four units are not a word of dst";
        if (MAX(llabs((long long)(at.dst - walk->dst)), llabs((long long)(at.src - walk->src))) >>
            31)
            return "an offset is too large";
    }
    return NULL;
}

// The GPU moves units in no order, so none may be read from where another is written.
static bool overwrites_its_source(const cw_walk *walk, int dst_size) {
    const fake_block *block = fake_block_find(walk->dst, 1);
    if (!block || block != fake_block_find(walk->src, 1))
        return false;
    size_t unit = (size_t)MAX(walk->unit, dst_size);
    unsigned char *written = fake_heap_allocate(block->size / unit / NBBY + 1);
    bool overlaps = false;
    for (cursor at = start_walk(walk); at.left; step(&at, 1))
        if (at.dst != at.src && fake_block_holds(block, at.dst, unit))
            setbit(written, (at.dst - block->address) / unit);
    for (cursor at = start_walk(walk); at.left && !overlaps; step(&at, 1))
        overlaps = fake_block_holds(block, at.src, unit) &&
                   isset(written, (at.src - block->address) / unit);
    free(written);
    return overlaps;
}

static const void *read_pattern(const cw_pattern *pattern, CUdeviceptr offset, size_t size) {
    if (size <= sizeof *pattern && offset <= sizeof *pattern - size)
        return pattern->bytes + offset;
    fake_fault_report(CUDA_ERROR_ILLEGAL_ADDRESS, "cw_fill: an offset is outside the pattern");
    return NULL;
}

// What a kernel can do besides moving units singly.
enum {
    BATCHES = 1,
    ONLY_PACKED = 2,
    TILES = 4,
    BYTES = 8
};

static const char *find_objection(const cw_walk *walk, int dst_size, int abilities) {
    const char *objection = find_walk_objection(walk, dst_size);
    if (objection)
        return objection;
    if (walk->batches && !(abilities & BATCHES))
        return "it would skip the batches";
    if (abilities & ONLY_PACKED && !(walk->dst_is_packed && walk->src_is_packed))
        return "both sides must be packed";
    if (abilities & BYTES && walk->unit != 1)
        return "the unit is not a byte";
    if (abilities & TILES)
        return find_transpose_objection(
            walk, dst_size, abilities & BYTES ? CW_BYTE_TILE_SIDE : CW_TILE_SIDE(walk->unit));
    return abilities & BYTES ? find_gather_objection(walk) : NULL;
}

static void convert_units(const fake_run *run, const cw_types *types, char *to, const char *from,
                          long long units) {
    int complaints = 0;
    for (long long i = 0; i < units; i++)
        complaints |= fake_number_convert(&types->to, to + i * types->to.size, &types->from,
                                          from + i * types->from.size);
    for (unsigned what = 0; types->complaints && what < CW_COMPLAINTS; what++) {
        char *flag =
            complaints >> what & 1
                ? fake_memory_access(run->stream, types->complaints + what, 1, ACCESS_WRITE)
                : NULL;
        if (flag)
            *flag = 1;
    }
}

static void move_units(const fake_run *run, const cw_pattern *pattern, const cw_types *types,
                       int abilities) {
    const cw_walk *walk = &FAKE_ARGUMENT(run, 0, cw_walk);
    int dst_size = types ? types->to.size : walk->unit;
    const char *objection = find_objection(walk, dst_size, abilities);
    if (!objection &&
        (types ? walk->unit != types->from.size
               : (walk->batches && walk->unit > 4) || (abilities == TILES && walk->unit == 1)))
        objection = "the unit does not suit it";
    if (!objection && !pattern && overwrites_its_source(walk, dst_size))
        objection = "the two sides overlap";
    if (objection) {
        fake_fault_report(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: %s", run->function->name, objection);
        return;
    }
    for (cursor at = start_walk(walk); at.left;) {
        long long units = dense_units(&at, dst_size);
        size_t size = (size_t)(units * walk->unit);
        const void *from = pattern ? read_pattern(pattern, at.src, size)
                                   : fake_memory_access(run->stream, at.src, size, ACCESS_READ);
        void *to =
            fake_memory_access(run->stream, at.dst, (size_t)(units * dst_size), ACCESS_WRITE);
        if (!from || !to)
            return;
        if (types)
            convert_units(run, types, to, from, units);
        else
            memmove(to, from, size);
        step(&at, units);
    }
}

#define TWIN(name, pattern, types, abilities)                                                      \
    static void name(const fake_run *run) {                                                        \
        move_units(run, pattern, types, abilities);                                                \
    }

TWIN(copy, NULL, NULL, 0)
TWIN(copy_batches, NULL, NULL, BATCHES)
TWIN(transpose, NULL, NULL, TILES)
TWIN(gather_bytes, NULL, NULL, BYTES | BATCHES)
TWIN(transpose_bytes, NULL, NULL, BYTES | TILES)
TWIN(fill, &FAKE_ARGUMENT(run, 1, cw_pattern), NULL, 0)
TWIN(convert, NULL, &FAKE_ARGUMENT(run, 1, cw_types), BATCHES)
TWIN(convert_packed, NULL, &FAKE_ARGUMENT(run, 1, cw_types), BATCHES | ONLY_PACKED)
TWIN(convert_transpose, NULL, &FAKE_ARGUMENT(run, 1, cw_types), TILES)

static const fake_twin twins[] = {
    {"cw_copy", {sizeof(cw_walk)}, copy, NULL},
    {"cw_copy_batches", {sizeof(cw_walk)}, copy_batches, NULL},
    {"cw_transpose", {sizeof(cw_walk)}, transpose, NULL},
    {"cw_gather_bytes", {sizeof(cw_walk)}, gather_bytes, NULL},
    {"cw_transpose_bytes", {sizeof(cw_walk)}, transpose_bytes, NULL},
    {"cw_fill", {sizeof(cw_walk), sizeof(cw_pattern)}, fill, NULL},
    {"cw_convert", {sizeof(cw_walk), sizeof(cw_types)}, convert, NULL},
    {"cw_convert_packed", {sizeof(cw_walk), sizeof(cw_types)}, convert_packed, NULL},
    {"cw_convert_transpose", {sizeof(cw_walk), sizeof(cw_types)}, convert_transpose, NULL},
    {0},
};
FAKE_OFFER_TWINS(twins)
