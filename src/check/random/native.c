#include "check/random/native.h"

#include "base/integer.h"
#include "base/simd.h"
#include "check/random/elementary.h"

#include <math.h>

static const uint64_t native_mark = UINT64_C(1) << 63;

void native_blocks(const struct rng *rng, int slot, uint64_t first, size_t count,
                   struct philox_block *blocks) {
    uint64_t lows[SLICE], highs[SLICE];
    for (size_t k = 0; k < count; k++) {
        lows[k] = rng->offset + slot;
        highs[k] = first + k + native_mark;
    }
    philox_many(rng->seed, lows, highs, count, blocks);
}

static uint64_t field_of(const struct philox_block *block, int width, uint64_t index) {
    const uint64_t bit = index * width % 128;
    const uint32_t *words = &block->words[bit / 32];
    if (width == 64)
        return words[0] | (uint64_t)words[1] << 32;
    return words[0] >> bit % 32 & UINT32_MAX >> (32 - width);
}

static uint64_t block_of(int width, uint64_t index) {
    return index >> (7 - __builtin_ctz(width));
}

uint64_t native_bits_of(const struct rng *rng, int width, int slot, uint64_t index) {
    const struct philox_block block =
        philox(rng->seed, rng->offset + slot, block_of(width, index) + native_mark);
    return field_of(&block, width, index);
}

void native_bits_at(const struct rng *rng, int width, int slot, const uint64_t *indices,
                    size_t count, uint64_t *bits) {
    uint64_t lows[SLICE], highs[SLICE];
    struct philox_block blocks[SLICE];
    if (count == 0)
        return;
    for (size_t k = 0; k < count; k++) {
        lows[k] = rng->offset + slot;
        highs[k] = block_of(width, indices[k]) + native_mark;
    }
    philox_many(rng->seed, lows, highs, count, blocks);
    for (size_t k = 0; k < count; k++)
        bits[k] = field_of(&blocks[k], width, indices[k]);
}

/* Neighbouring blocks, seen as fields. Those that were asked for begin at `first`. */
struct fields {
    union {
        struct philox_block blocks[SLICE / 2 + 1];
        uint8_t of8[SLICE + 16];
        uint16_t of16[SLICE + 8];
        uint32_t of32[SLICE + 4];
        uint64_t of64[SLICE + 2];
    };
    size_t first;
};

static void draw_fields(const struct rng *rng, int width, int slot, uint64_t start, size_t count,
                        struct fields *fields) {
    fields->first = start * width % 128 / width;
    native_blocks(rng, slot, block_of(width, start), cdiv((fields->first + count) * width, 128),
                  fields->blocks);
}

/* Where `width` is `bits`, runs the statement for each `field` and its number `k`. */
#define EACH_FIELD(bits, statement)                                                                \
    if (width == (bits)) {                                                                         \
        _Pragma("omp simd") for (size_t k = 0; k < count; k++) {                                   \
            const uint##bits##_t field = fields->of##bits[fields->first + k];                      \
            statement;                                                                             \
        }                                                                                          \
    }

VECTORIZED static void widen_fields(const struct fields *fields, int width, size_t count,
                                    uint64_t *bits) {
    EACH_FIELD(8, bits[k] = field);
    EACH_FIELD(16, bits[k] = field);
    EACH_FIELD(32, bits[k] = field);
    EACH_FIELD(64, bits[k] = field);
}

void native_bits(const struct rng *rng, int width, int slot, uint64_t start, size_t count,
                 uint64_t *bits) {
    struct fields fields;
    draw_fields(rng, width, slot, start, count, &fields);
    widen_fields(&fields, width, count, bits);
}

static int unit_width(enum dtype dtype) {
    return dtype == DTYPE_F64 ? 64 : dtype == DTYPE_F32 ? 32 : 16;
}

VECTORIZED static void fields_to_units(const struct fields *fields, int width, size_t count,
                                       double *values) {
    EACH_FIELD(16, values[k] = (field + 0.5) * 0x1p-16);
    EACH_FIELD(32, values[k] = (int32_t)(field >> 8) * 0x1p-24);
    EACH_FIELD(64, values[k] = (double)(int64_t)(field >> 11) * 0x1p-53);
}

void native_units(const struct rng *rng, enum dtype dtype, int slot, uint64_t start, size_t count,
                  double *values) {
    for (size_t at = 0; at < count; at += SLICE) {
        const size_t part = min_u64(SLICE, count - at);
        struct fields fields;
        draw_fields(rng, unit_width(dtype), slot, start + at, part, &fields);
        fields_to_units(&fields, unit_width(dtype), part, values + at);
    }
}

VECTORIZED static void fields_to_opens(const struct fields *fields, int width, size_t count,
                                       double *values) {
    EACH_FIELD(32, values[k] = native_open32(field));
    EACH_FIELD(64, values[k] = native_open64(field));
}

void native_opens(const struct rng *rng, enum dtype working, uint64_t start, size_t count,
                  double *values) {
    struct fields fields;
    draw_fields(rng, unit_width(working), 0, start, count, &fields);
    fields_to_opens(&fields, unit_width(working), count, values);
}

/* The u and θ / π of pair j, whose halves are a and b. */
struct polar {
    double u, half_turns;
};

static struct polar polar_of(const struct rng *rng, int width, uint64_t j, uint64_t a, uint64_t b) {
    if (width == 64)
        return (struct polar){native_open64(a), (double)(int64_t)(b >> 11) * 0x1p-52 - 1};
    if (width == 32)
        return (struct polar){native_open32(a), (float)(int32_t)b * 0x1p-31};
    const double u = a < 16 ? native_open32(a << 16 | native_bits_of(rng, 32, 1, j) >> 16)
                            : ((int32_t)a + 0.5) * 0x1p-16;
    return (struct polar){u, ((int32_t)b + 0.5) * 0x1p-15 - 1};
}

void native_gausses(const struct rng *rng, enum dtype dtype, int slot, uint64_t start, size_t count,
                    double *values, double *errors) {
    const int width = unit_width(dtype);
    const uint64_t end = start + count;
    for (uint64_t first = start - start % 2; first < end; first += SLICE) {
        const size_t part = round_up(min_u64(SLICE, end - first), 2);
        uint64_t halves[SLICE];
        double u[SLICE], x[SLICE];
        struct estimates z;
        native_bits(rng, width, slot, first, part, halves);
        for (size_t k = 0; k < part; k += 2) {
            const struct polar pair =
                polar_of(rng, width, (first + k) / 2, halves[k], halves[k + 1]);
            u[k] = u[k + 1] = pair.u;
            x[k] = 0.5 - pair.half_turns;
            x[k + 1] = pair.half_turns;
        }
        gaussians(working_type(dtype), LOG_FAST_SERIES, u, x, part, &z);
        const uint64_t from = max_u64(first, start), to = min_u64(first + part, end);
        memcpy(values + (from - start), z.value + (from - first), (to - from) * sizeof *values);
        memcpy(errors + (from - start), z.error + (from - first), (to - from) * sizeof *errors);
    }
}

enum { TIE = 2 };

/* What the high half of each chance says. A NaN gives 0. Returns whether any is a TIE. */
VECTORIZED static bool events_by_high_half(const struct fields *fields, const double *chances,
                                           size_t count, uint8_t *events) {
    const int width = 16;
    int32_t decisions[SLICE], all = 0;
    EACH_FIELD(16, {
        const float lead = (float)(chances[k] * 0x1p16 - field);
        decisions[k] = (lead > 1) + TIE * ((lead >= 0) & (lead <= 1));
    });
#pragma omp simd reduction(| : all)
    for (size_t k = 0; k < count; k++) {
        events[k] = (uint8_t)decisions[k];
        all |= decisions[k];
    }
    return all & TIE;
}

void native_events(const struct rng *rng, uint64_t start, size_t count, const double *chances,
                   uint8_t *events) {
    struct fields fields;
    draw_fields(rng, 16, 0, start, count, &fields);
    if (!events_by_high_half(&fields, chances, count, events))
        return;
    for (size_t k = 0; k < count; k++)
        if (events[k] == TIE) {
            const uint64_t chance = (uint64_t)fields.of16[fields.first + k] << 16 |
                                    native_bits_of(rng, 16, 1, start + k);
            events[k] = (double)chance < rint(chances[k] * 0x1p32);
        }
}

void native_integers(const struct rng *rng, uint64_t range, uint64_t start, size_t count,
                     uint64_t *values) {
    const int width = range - 1 <= UINT32_MAX ? 32 : 64;
    native_bits(rng, width, 0, start, count, values);
    if (range == 0)
        return;
    /* Shifted to the top, a 32-bit draw leaves its results where a 64-bit one does. */
    const int shift = 64 - width;
    const uint64_t excess = (uint64_t)(((unsigned __int128)1 << width) % range) << shift;
    for (size_t k = 0; k < count; k++) {
        unsigned __int128 product = (unsigned __int128)(values[k] << shift) * range;
        for (int slot = 1; (uint64_t)product < excess && slot < NATIVE_SLOTS; slot++)
            product =
                (unsigned __int128)(native_bits_of(rng, width, slot, start + k) << shift) * range;
        values[k] = (uint64_t)(product >> 64);
    }
}
