#include "sweep/patterns.h"

#include "base/integer.h"
#include "base/list.h"

#include <math.h>
#include <string.h>

/* Activations and weights mostly lie within 2^-10 <= |x| < 2^10, and so do kernels' thresholds. */
enum { COMMON_EXPONENT = 10, COMMON_STRATA = 8 };

static const number LARGEST_WEIGHT = 0x1p40L;

/* Whether the input is a divisor as it stands, as y is in `x / y` but not in `x / (y + 1)`. */
static bool case_divides_by(const struct bench_case *c, int tensor, bool integers_only) {
    for (int k = 0; c->program && k < c->program->node_count; k++) {
        const struct node *node = &c->program->nodes[k];
        if ((node->op != NODE_DIVIDE && node->op != NODE_REMAINDER) ||
            (integers_only && dtype_is_float(node->type)))
            continue;
        const struct node *divisor = &c->program->nodes[node->arguments[1]];
        while (divisor->op == NODE_CAST)
            divisor = &c->program->nodes[divisor->arguments[0]];
        if (divisor->op == NODE_INPUT && divisor->slot == tensor)
            return true;
    }
    return false;
}

struct data_source case_default_data(const struct bench_case *c, int tensor) {
    struct data_source data = {0};
    for (const struct op_operand *operand = c->op->operands; operand->name; operand++)
        if (strcmp(operand->name, c->tensors[tensor].name) == 0)
            data = operand->data;
    data.avoid_zero = case_divides_by(c, tensor, false);
    return data;
}

/* For f8e8m0, which has no sign, the bit above its own. */
static uint64_t sign_bit(enum dtype dtype) {
    return UINT64_C(1) << (dtypes[dtype].bits - (dtypes[dtype].lowest <= 0));
}

static uint64_t magnitude_of(enum dtype dtype, number value) {
    return dtype_is_float(dtype) ? dtype_encode(dtype, fabsl(value)) : (uint64_t)fabsl(value);
}

/* Infinity, where the dtype has one. Every greater magnitude is a NaN. */
static uint64_t last_number(enum dtype dtype) {
    uint64_t highest = magnitude_of(dtype, dtypes[dtype].highest);
    return highest + 1 < sign_bit(dtype) && isinf(dtype_decode(dtype, highest + 1)) ? highest + 1
                                                                                    : highest;
}

static uint64_t to_bits(enum dtype dtype, bool is_negative, uint64_t magnitude) {
    if (!is_negative)
        return magnitude;
    return dtype_is_float(dtype) ? magnitude | sign_bit(dtype)
                                 : -magnitude & (2 * sign_bit(dtype) - 1);
}

static struct magnitudes from_bits(enum dtype dtype, uint64_t bits) {
    bool is_negative = dtypes[dtype].lowest < 0 && (bits & sign_bit(dtype));
    uint64_t magnitude =
        dtype_is_float(dtype) ? bits & ~sign_bit(dtype) : to_bits(dtype, is_negative, bits);
    return (struct magnitudes){is_negative, magnitude, magnitude};
}

/* An op's own range is a choice of data, where a user's may be all that a kernel is meant for. */
static bool has_own_range(const struct bench_case *c, int tensor) {
    const struct data_source *data = &c->tensors[tensor].data, usual = case_default_data(c, tensor);
    return data->kind == DATA_RANGE &&
           !(usual.kind == DATA_RANGE && usual.low == data->low && usual.high == data->high);
}

/* Inputs in one buffer may share elements, so a value must suit each of them as a divisor. */
static bool must_avoid_zero(const struct bench_case *c, int tensor) {
    for (int t = 0; t < c->tensor_count; t++)
        if (case_divides_by(c, t, true) &&
            (t == tensor || (c->tensors[t].owner == c->tensors[tensor].owner &&
                             c->tensors[tensor].data.avoid_zero)))
            return true;
    return false;
}

struct patterns patterns_of(const struct constraints *constraints, int tensor) {
    const struct bench_case *c = constraints->c;
    const struct data_source *data = &c->tensors[tensor].data;
    enum dtype dtype = c->tensors[tensor].dtype;
    bool is_float = dtype_is_float(dtype), has_range = has_own_range(c, tensor);
    number least =
        has_range ? dtype_above(dtype, dtype_below(dtype, data->low)) : dtypes[dtype].lowest;
    number greatest = has_range ? dtype_below(dtype, data->high) : dtypes[dtype].highest;

    /* A norm may fold its weight into its scale first, which the largest weights would overflow. */
    bool is_weight =
        is_float && constraints->reduced && !(constraints->reduced >> tensor & 1) && !has_range;
    if (is_weight) {
        least = fmaxl(least, -LARGEST_WEIGHT);
        greatest = fminl(greatest, LARGEST_WEIGHT);
    }

    struct patterns patterns = {.dtype = dtype, .has_range = has_range};
    for (int sign = 1; sign >= -1; sign -= 2) {
        number near = fmaxl(sign > 0 ? least : -greatest, 0), far = sign > 0 ? greatest : -least;
        struct magnitudes side = {sign < 0, magnitude_of(dtype, near), magnitude_of(dtype, far)};
        if (is_float && !has_range && !is_weight && !constraints->requirements.finite)
            side.last = constraints->requirements.no_nan ? last_number(dtype) : sign_bit(dtype) - 1;
        if (side.first == 0 && (must_avoid_zero(c, tensor) || (sign < 0 && !is_float)))
            side.first = 1;
        if (far < 0 || side.first > side.last)
            continue;
        patterns.by_sign[patterns.sign_count++] = side;
        patterns.count = saturating_add(saturating_add(patterns.count, side.last - side.first), 1);
    }
    return patterns;
}

bool patterns_include(const struct patterns *patterns, uint64_t bits) {
    struct magnitudes value = from_bits(patterns->dtype, bits);
    for (const struct magnitudes *side = patterns->by_sign;
         side < patterns->by_sign + patterns->sign_count; side++)
        if (side->is_negative == value.is_negative && side->first <= value.first &&
            value.first <= side->last)
            return true;
    return false;
}

uint64_t patterns_at(const struct patterns *patterns, uint64_t position) {
    const struct magnitudes *side = patterns->by_sign;
    if (position > side->last - side->first) {
        position -= side->last - side->first + 1;
        side++;
    }
    return to_bits(patterns->dtype, side->is_negative, side->first + position);
}

/* The last magnitude with the same exponent. Integers, subnormals and NaNs have none to go by, and
 * are grouped by bit length: 0, 1, 2 to 3, 4 to 7 and so on. */
static uint64_t binade_last(enum dtype dtype, uint64_t magnitude) {
    uint64_t fraction_mask =
        dtype_is_float(dtype) ? (UINT64_C(1) << (dtypes[dtype].precision - 1)) - 1 : UINT64_MAX;
    uint64_t exponent = magnitude & ~fraction_mask, fraction = magnitude & fraction_mask;
    if (exponent != 0 && isfinite(dtype_decode(dtype, exponent)))
        return magnitude | fraction_mask;
    return magnitude | (fraction ? UINT64_MAX >> __builtin_clzll(fraction) : 0);
}

static uint64_t stratum_last(enum dtype dtype, uint64_t magnitude) {
    number value = dtype_decode(dtype, magnitude);
    bool is_common = dtype_is_float(dtype) && value >= ldexp(1, -COMMON_EXPONENT) &&
                     value < ldexp(1, COMMON_EXPONENT);
    return is_common
               ? magnitude | ((UINT64_C(1) << (dtypes[dtype].precision - 1)) / COMMON_STRATA - 1)
               : binade_last(dtype, magnitude);
}

struct strata strata_of(const struct patterns *patterns, struct arena *arena) {
    struct strata strata = {.dtype = patterns->dtype};
    for (int s = 0; s < patterns->sign_count; s++) {
        const struct magnitudes *side = &patterns->by_sign[s];
        for (uint64_t first = side->first, last;; first = last + 1) {
            last = min_u64(stratum_last(strata.dtype, first), side->last);
            *LIST_ADD(arena, strata.list, strata.count) =
                (struct magnitudes){side->is_negative, first, last};
            if (last == side->last)
                break;
        }
    }
    return strata;
}

void strata_add(struct strata *strata, const struct patterns *patterns, uint64_t bits,
                struct arena *arena) {
    if (patterns_include(patterns, bits))
        *LIST_ADD(arena, strata->list, strata->count) = from_bits(strata->dtype, bits);
}

/* The stratum is cut into equal cells, and each cell gets four samples. In a cell that starts near
 * 3.2501, two are random, which finds a wrong band of inputs. One is 3.25, the round number at or
 * below the start, where a threshold may lie. One is random with some low bits cleared, give or
 * take one, which makes ties and near ties for every narrower dtype. */
uint64_t strata_sample(const struct strata *strata, uint64_t position, uint64_t samples_each) {
    enum { RANDOM, OTHER_RANDOM, ROUND, NEAR_TIE, PER_CELL };
    const struct magnitudes *stratum = &strata->list[position / samples_each];
    uint64_t sample = position % samples_each, cells = cdiv(samples_each, PER_CELL);
    uint64_t size = stratum->last - stratum->first + 1, width = cdiv(size, cells);
    uint64_t start = stratum->first + (uint64_t)((__uint128_t)size * (sample / PER_CELL) / cells);
    uint64_t random = mix64((position + 1) * GOLDEN_STEP), other = mix64(random);
    uint64_t magnitude = saturating_add(start, random % width);
    if (sample % PER_CELL == ROUND) {
        magnitude = start & UINT64_MAX << ceil_log2(width);
    } else if (sample % PER_CELL == NEAR_TIE) {
        uint64_t cleared = other % (uint64_t)(ceil_log2(size) + 1);
        magnitude = (magnitude & UINT64_MAX << cleared) + (other >> 32) % 3 - 1;
    }
    return to_bits(strata->dtype, stratum->is_negative,
                   min_u64(max_u64(magnitude, stratum->first), stratum->last));
}
