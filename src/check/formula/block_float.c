/* Float operations. Between its turning points an operation is monotonic in each argument, and so
 * is rounding, so an interval's ends are among the results at its arguments' ends. Elements that
 * may span a turning point are doubtful. */
#include "check/formula/block.h"
#include "check/formula/float_math.h"

#include <math.h>

VECTORIZED static void extend_lanes(struct block *block, const double *values,
                                    union storage *storage) {
    size_t count = block->count;
    DOUBT_WHERE(block, (isnan(values[k]) != 0) != (isnan(storage->low[k]) != 0));
    EACH_LANE(count) {
        storage->low[k] = lesser(storage->low[k], values[k]);
        storage->high[k] = greater(storage->high[k], values[k]);
    }
}

/* Bit k of `corner` picks the high end of argument k. False if it has no such corner. */
static bool pick_corner(const struct block *block, const struct node *node, int corner,
                        const double *in[3]) {
    for (int k = 0; k < 3; k++) {
        const struct values *argument = block_argument(block, node, k);
        bool is_high = corner >> k & 1;
        if (is_high && (k >= node->argument_count || values_are_exact(argument)))
            return false;
        in[k] = is_high ? argument->high : argument->low;
    }
    return true;
}

/* storage->low holds the first corner of the first spelling. */
static void extend_to_corners(struct block *block, const struct spelling *spellings,
                              int spelling_count, union storage *storage) {
    double results[LANES];
    memcpy(storage->high, storage->low, block->count * sizeof(double));
    for (int k = 1; k < 8 * spelling_count; k++) {
        const struct spelling *spelling = &spellings[k / 8];
        const double *in[3];
        if (!pick_corner(block, &spelling->node, k % 8, in))
            continue;
        float_math_apply(spelling, spelling->node.type, in, block->count, results, NULL);
        extend_lanes(block, results, storage);
    }
}

VECTORIZED static void allow_masked_zeros(struct block *block, const uint64_t *mask,
                                          union storage *storage) {
    size_t count = block->count;
    DOUBT_WHERE(block, (mask[k] == 0) & (isnan(storage->low[k]) != 0));
    EACH_LANE(count) {
        double low = storage->low[k], high = storage->high[k];
        storage->low[k] = mask[k] ? low : lesser(low, -0.0);
        storage->high[k] = mask[k] ? high : greater(high, 0.0);
    }
}

/* These tests give ints, to be joined by & and |: a branch would keep the loop scalar. */
static ALWAYS_INLINE int signs_differ(double a, double b) {
    return (int64_t)(double_bits(a) ^ double_bits(b)) < 0;
}

static ALWAYS_INLINE int spans_zero(const struct values *values, size_t k) {
    return signs_differ(values->low[k], values->high[k]) & (values->low[k] <= values->high[k]);
}

static ALWAYS_INLINE int is_wide(const struct values *values, size_t k) {
    return values->low[k] < values->high[k];
}

static ALWAYS_INLINE int holds_a_zero(const struct values *values, size_t k) {
    return (values->low[k] <= 0) & (values->high[k] >= 0);
}

/* Without a positive base, whole exponents are special; pow(1, NaN) and pow(NaN, 0) are 1. */
static ALWAYS_INLINE int power_may_turn(const struct values *base, const struct values *exponent,
                                        size_t k) {
    int may_not_be_positive = !(base->low[k] > 0);
    return spans_zero(base, k) | (may_not_be_positive & is_wide(exponent, k)) |
           ((isnan(exponent->low[k]) != 0) & is_wide(base, k));
}

/* Within w / 2 of a peak, a sine is above 1 - w² / 8. */
static ALWAYS_INLINE int may_span_peak(const struct values *in, const struct values *out,
                                       size_t k) {
    double width = in->high[k] - in->low[k];
    double reach = greater(-out->low[k], out->high[k]);
    return is_wide(in, k) & (reach + width * width / 2 >= 1);
}

VECTORIZED static void doubt_unbounded_lanes(struct block *block, struct values values) {
    DOUBT_WHERE(block, (values.low[k] == -INFINITY) & (values.high[k] == INFINITY));
}

void block_doubt_unbounded(struct block *block, const struct values *values) {
    doubt_unbounded_lanes(block, *values);
}

VECTORIZED static void doubt_turning_points(struct block *block, enum node_op op, struct values a,
                                            struct values b, struct values out) {
    if (op == NODE_MIN || op == NODE_MAX)
        DOUBT_WHERE(block,
                    holds_a_zero(&a, k) & holds_a_zero(&b, k) &
                        (signs_differ(a.low[k], b.high[k]) | signs_differ(a.high[k], b.low[k])));
    if (values_are_exact(&out))
        return;
    block_doubt_unbounded(block, &out);
    if (op == NODE_DIVIDE)
        DOUBT_WHERE(block, spans_zero(&b, k));
    else if (op == NODE_ABS || op == NODE_RSQRT)
        DOUBT_WHERE(block, spans_zero(&a, k));
    else if (op == NODE_POW)
        DOUBT_WHERE(block, power_may_turn(&a, &b, k));
    else if (op == NODE_REMAINDER)
        DOUBT_WHERE(block, is_wide(&a, k) | is_wide(&b, k));
    else if (op == NODE_SIN || op == NODE_COS)
        DOUBT_WHERE(block, may_span_peak(&a, &out, k));
}

static bool is_stepped(enum node_op op) {
    return op == NODE_REMAINDER || op == NODE_FLOOR || op == NODE_CEIL || op == NODE_ROUND;
}

static bool never_rounds(enum node_op op) {
    return is_stepped(op) || op == NODE_NEGATE || op == NODE_ABS || op == NODE_MIN ||
           op == NODE_MAX;
}

/* Sets out->best. `is_plain` says that the arguments' true values are their `low` arrays. */
static void find_best(const struct block *block, const struct spelling *spelling, bool is_plain,
                      struct values *out, union storage *storage) {
    const struct node *node = &spelling->node;
    const double *in[3];
    for (int k = 0; k < 3; k++)
        in[k] = block_argument(block, node, k)->best;
    out->best = storage->best;
    if (node_is_approximate(node->op)) {
        double rounded[LANES];
        if (!is_plain)
            float_math_apply(spelling, node->type, in, block->count, rounded, storage->best);
    } else if (is_plain && values_are_exact(out) &&
               (node->type == DTYPE_F64 || never_rounds(node->op))) {
        out->best = out->low;
    } else {
        float_math_apply(spelling, DTYPE_F64, in, block->count, storage->best, NULL);
        if (is_stepped(node->op))
            block_confine_best(block->count, storage->best, out, storage);
    }
}

struct values block_float(struct block *block, const struct node *node, union storage *storage) {
    struct spelling spellings[MAX_SPELLINGS];
    int spelling_count = spellings_of(block->c->program, node, spellings);
    int mask = spelling_mask(block->c->program, node);
    bool is_exact = spelling_count == 1 && mask < 0 && float_math_allowed_ulp(node) == 0;
    bool is_plain = true;
    const double *in[3];
    for (int k = 0; k < 3; k++) {
        const struct values *argument = block_argument(block, node, k);
        in[k] = argument->low;
        is_exact &= values_are_exact(argument);
        is_plain &= argument->best == argument->low;
    }
    struct values out = {.low = storage->low, .high = is_exact ? storage->low : storage->high};
    float_math_apply(spellings, node->type, in, block->count, storage->low, storage->best);
    if (!is_exact) {
        extend_to_corners(block, spellings, spelling_count, storage);
        float_math_widen(node, block->count, storage->low, storage->high);
    }
    if (mask >= 0)
        allow_masked_zeros(block, block->values[mask].integers, storage);
    doubt_turning_points(block, node->op, *block_argument(block, node, 0),
                         *block_argument(block, node, 1), out);
    find_best(block, spellings, is_plain, &out, storage);
    return out;
}
