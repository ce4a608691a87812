/* The walk through a program, with its comparisons, selections and integer operations. */
#include "check/formula/block.h"

#include "check/formula/integer_math.h"

#include <math.h>

static ALWAYS_INLINE bool compare(enum node_op op, double a, double b) {
    return ((a < b) & (op != NODE_EQUAL)) |
           ((a == b) & (op == NODE_LESS_EQUAL || op == NODE_EQUAL)) |
           ((a != b) & (op == NODE_NOT_EQUAL));
}

VECTORIZED static void compare_float_lanes(struct block *block, enum node_op op, struct values a,
                                           struct values b, uint64_t *out) {
    size_t count = block->count;
    EACH_LANE(count) out[k] = compare(op, a.low[k], b.low[k]);
    if (values_are_exact(&a) && values_are_exact(&b))
        return;
    DOUBT_WHERE(block, !((a.high[k] < b.low[k]) | (b.high[k] < a.low[k]) |
                         ((a.low[k] == a.high[k]) & (b.low[k] == b.high[k]))));
    /* Of a doubtful element only the true value is used, so follow that one's branch. */
    for (size_t k = 0; block->has_doubts && k < count; k++)
        if (block->is_doubtful[k])
            out[k] = compare(op, a.best[k], b.best[k]);
}

VECTORIZED static void select_float_lanes(const uint64_t *condition, const double *a,
                                          const double *b, size_t count, double *out) {
    EACH_LANE(count) {
        double if_true = a[k], if_false = b[k];
        out[k] = condition[k] ? if_true : if_false;
    }
}

static struct values select_values(const struct block *block, const struct node *node,
                                   union storage *storage) {
    const uint64_t *condition = block_argument(block, node, 0)->integers;
    const struct values *a = block_argument(block, node, 1), *b = block_argument(block, node, 2);
    size_t count = block->count;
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

VECTORIZED static void doubt_zero_divisors(struct block *block, const uint64_t *divisors) {
    DOUBT_WHERE(block, divisors[k] == 0);
}

static struct values evaluate_node(struct block *block, const struct node *node,
                                   union storage *storage) {
    if (node->argument_count == 0)
        return block_leaf(block, node, storage);
    if (node->op == NODE_CAST)
        return block_cast(block, node, storage);
    if (node->op == NODE_SELECT)
        return select_values(block, node, storage);
    if (dtype_is_float(node->type))
        return block_float(block, node, storage);

    const struct values *a = block_argument(block, node, 0), *b = block_argument(block, node, 1);
    enum dtype type = block->c->program->nodes[node->arguments[0]].type;
    if (dtype_is_float(type)) {
        compare_float_lanes(block, node->op, *a, *b, storage->integers);
    } else {
        if (node->op == NODE_DIVIDE || node->op == NODE_REMAINDER)
            doubt_zero_divisors(block, b->integers);
        integer_math_apply(node->op, type, a->integers, b->integers, block->count,
                           storage->integers);
    }
    return (struct values){.integers = storage->integers};
}

void block_evaluate(struct block *block, size_t first, size_t count) {
    const struct program *program = block->c->program;
    if (block->has_doubts)
        memset(block->is_doubtful, 0, sizeof block->is_doubtful);
    block->has_doubts = false;
    block->first = first;
    block->count = count;
    for (int k = 0; k < program->node_count; k++) {
        enum node_op op = program->nodes[k].op;
        if (first == 0 || (op != NODE_CONSTANT && op != NODE_PARAM && op != NODE_COUNT))
            block->values[k] = evaluate_node(block, &program->nodes[k], &block->storage[k]);
    }
}
