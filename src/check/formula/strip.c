/* The walk through a program, with its comparisons, selections and integer operations. */
#include "check/formula/strip.h"

#include "check/formula/allowance.h"
#include "check/formula/integer_math.h"

#include <stdlib.h>

static ALWAYS_INLINE bool compare(enum node_op op, double a, double b) {
    return ((a < b) & (op != NODE_EQUAL)) |
           ((a == b) & (op == NODE_LESS_EQUAL || op == NODE_EQUAL)) |
           ((a != b) & (op == NODE_NOT_EQUAL));
}

VECTORIZED static void compare_float_lanes(struct strip *strip, enum node_op op, struct values a,
                                           struct values b, uint64_t *out) {
    size_t count = strip->count;
    EACH_LANE(count) out[k] = compare(op, a.low[k], b.low[k]);
    if ((a.low == b.low && (op == NODE_EQUAL || op == NODE_NOT_EQUAL)) ||
        (values_are_exact(&a) && values_are_exact(&b)))
        return;
    DEFER_WHERE(strip, !((a.high[k] < b.low[k]) | (b.high[k] < a.low[k]) |
                         ((a.low[k] == a.high[k]) & (b.low[k] == b.high[k]))));
    /* Of a deferred element only the true value is used, so follow that one's branch. */
    for (size_t k = 0; strip->has_deferred && k < count; k++)
        if (strip->is_deferred[k])
            out[k] = compare(op, a.best[k], b.best[k]);
}

VECTORIZED static void select_float_lanes(const uint64_t *condition, const double *a,
                                          const double *b, size_t count, double *out) {
    EACH_LANE(count) {
        double if_true = a[k], if_false = b[k];
        out[k] = condition[k] ? if_true : if_false;
    }
}

static struct values select_values(const struct strip *strip, const struct node *node,
                                   union storage *storage) {
    const uint64_t *condition = strip_argument(strip, node, 0)->integers;
    const struct values *a = strip_argument(strip, node, 1), *b = strip_argument(strip, node, 2);
    size_t count = strip->count;
    if (!dtype_is_float(node->type)) {
        EACH_LANE(count) storage->integers[k] = condition[k] ? a->integers[k] : b->integers[k];
        return (struct values){.integers = storage->integers};
    }
    struct values out = {storage->low, storage->low, storage->low, NULL};
    select_float_lanes(condition, a->low, b->low, count, storage->low);
    if (!values_are_exact(a) || !values_are_exact(b)) {
        select_float_lanes(condition, a->high, b->high, count, storage->high);
        out.high = storage->high;
    }
    if (a->best != a->low || b->best != b->low) {
        select_float_lanes(condition, a->best, b->best, count, storage->best);
        out.best = storage->best;
    }
    return out;
}

VECTORIZED static void defer_zero_divisors(struct strip *strip, const uint64_t *divisors) {
    DEFER_WHERE(strip, divisors[k] == 0);
}

static struct values evaluate_node(struct strip *strip, const struct node *node,
                                   union storage *storage) {
    if (node->op == NODE_CAST)
        return strip_cast(strip, node, storage);
    if (node->op == NODE_SELECT)
        return select_values(strip, node, storage);
    if (dtype_is_float(node->type))
        return strip_float(strip, node, storage);

    const struct values *a = strip_argument(strip, node, 0), *b = strip_argument(strip, node, 1);
    enum dtype type = strip->c->program->nodes[node->arguments[0]].type;
    if (dtype_is_float(type)) {
        compare_float_lanes(strip, node->op, *a, *b, storage->integers);
    } else {
        if (node->op == NODE_DIVIDE || node->op == NODE_REMAINDER)
            defer_zero_divisors(strip, b->integers);
        integer_math_apply(node->op, type, a->integers, b->integers, strip->count,
                           storage->integers);
    }
    return (struct values){.integers = storage->integers};
}

void strip_open(struct strip *strip, const struct bench_case *c, const struct analysis *analysis,
                const struct chunk *chunk) {
    size_t nodes = (size_t)c->program->node_count;
    *strip = (struct strip){.c = c,
                            .analysis = analysis,
                            .chunk = chunk,
                            .values = xcalloc(nodes, sizeof *strip->values),
                            .storage = xrealloc(NULL, nodes, sizeof *strip->storage),
                            .is_kept = xcalloc(nodes, sizeof *strip->is_kept)};
}

void strip_close(struct strip *strip) {
    free(strip->is_kept);
    free(strip->storage);
    free(strip->values);
}

static void start(struct strip *strip, size_t count) {
    if (strip->has_deferred)
        memset(strip->is_deferred, 0, sizeof strip->is_deferred);
    strip->has_deferred = false;
    strip->count = count;
}

static bool repeats(const struct strip *strip, const struct node *node, size_t earlier) {
    for (int a = 0; a < node->argument_count; a++)
        if (!strip->is_kept[node->arguments[a]])
            return false;
    return node->argument_count > 0 ||
           (node_ops[node->op].ends_stage ? strip_staged_repeats : strip_leaf_repeats)(strip, node,
                                                                                       earlier);
}

void strip_evaluate(struct strip *strip, size_t first, size_t count) {
    const struct program *program = strip->c->program;
    size_t earlier = strip->first, earlier_count = strip->count;
    bool had_deferred = strip->has_deferred; /* A node that is kept would not defer again. */
    start(strip, count);
    strip->first = first;
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        bool is_plain_leaf = node->argument_count == 0 && !node_ops[node->op].ends_stage;
        bool is_kept = count > 0 && count <= earlier_count && (is_plain_leaf || !had_deferred) &&
                       repeats(strip, node, earlier);
        if (!is_kept)
            strip->values[k] = is_plain_leaf ? strip_leaf(strip, node, &strip->storage[k])
                               : node->argument_count
                                   ? evaluate_node(strip, node, &strip->storage[k])
                                   : strip_staged(strip, node, &strip->storage[k]);
        strip->is_kept[k] = is_kept;
    }
}

static struct values gather(const struct values *from, const int *lanes, size_t count,
                            union storage *storage) {
    for (size_t k = 0; k < count; k++) {
        if (from->integers) {
            storage->integers[k] = from->integers[lanes[k]];
            continue;
        }
        storage->low[k] = from->low[lanes[k]];
        storage->high[k] = from->high[lanes[k]];
        storage->best[k] = from->best[lanes[k]];
    }
    return from->integers ? (struct values){.integers = storage->integers}
                          : (struct values){storage->low, storage->high, storage->best, NULL};
}

/* Gives the node ends of its own to move, and keeps them one array where they stay equal. */
static void widen_node(struct strip *strip, int position) {
    const struct node *node = &strip->c->program->nodes[position];
    struct values *values = &strip->values[position];
    union storage *storage = &strip->storage[position];
    size_t bytes = strip->count * sizeof(double);
    memmove(storage->best, values->best, bytes);
    memmove(storage->high, values->high, bytes);
    memmove(storage->low, values->low, bytes);
    *values = (struct values){storage->low, storage->high, storage->best, NULL};

    const struct values *a = strip_argument(strip, node, 0), *b = strip_argument(strip, node, 1);
    allowance_widen(strip, position,
                    &(struct widening){strip->count,
                                       {a->low, b->low},
                                       {a->high, b->high},
                                       storage->best,
                                       storage->low,
                                       storage->high});
    if (memcmp(storage->low, storage->high, bytes) == 0)
        values->high = values->low;
    else
        strip_defer_unbounded(strip, values);
    if (allowance_divides_fast(strip, node))
        DEFER_WHERE(strip, isinf(a->low[k]) || isinf(a->high[k]));
}

void strip_evaluate_at(struct strip *strip, enum accuracy level, const struct strip *strict,
                       const int *lanes, size_t count) {
    const struct program *program = strip->c->program;
    start(strip, count);
    strip->level = level;
    strip->first = strict->first;
    memcpy(strip->lanes, lanes, count * sizeof *lanes);
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        union storage *storage = &strip->storage[k];
        strip->values[k] = node->argument_count > 0 ? evaluate_node(strip, node, storage)
                           : node_ops[node->op].ends_stage
                               ? strip_staged(strip, node, storage)
                               : gather(&strict->values[k], lanes, count, storage);
        if (strip->values[k].best)
            widen_node(strip, k);
    }
}

struct interval strip_interval(const struct strip *strip, int node, size_t lane) {
    const struct values *values = &strip->values[node];
    if (values->integers)
        return interval_of(
            integer_to_number(strip->c->program->nodes[node].type, values->integers[lane]));
    if (isnan(values->low[lane]))
        return interval_of(NAN);
    return (struct interval){values->low[lane], values->high[lane], false};
}

bool strip_left_range(const struct strip *strip, size_t lane) {
    const struct program *program = strip->c->program;
    for (int k = 0; k < program->node_count; k++) {
        const struct values *values = &strip->values[k];
        if (!node_rounds(&program->nodes[k]))
            continue;
        double least = program->nodes[k].type == DTYPE_F32 ? FLT_MIN : DBL_MIN;
        double ends[] = {values->low[lane], values->high[lane], values->best[lane]};
        for (size_t end = 0; end < COUNT_OF(ends); end++)
            if (!isfinite(ends[end]) || fabs(ends[end]) < least)
                return true;
    }
    return false;
}
