/* Integer operations on ranges, which come from floats that were compared or truncated. */
#include "check/formula/element.h"
#include "check/formula/integer_math.h"

enum { MAX_PAIRS = 64 };

struct pairs {
    uint64_t a[MAX_PAIRS], b[MAX_PAIRS];
    size_t count;
};

static void add_pair(struct pairs *pairs, number a, number b) {
    pairs->a[pairs->count] = integer_from_number(a);
    pairs->b[pairs->count++] = integer_from_number(b);
}

static struct interval hull_of_results(const struct node *node, const struct pairs *pairs) {
    uint64_t results[MAX_PAIRS];
    integer_math_apply(node->op, node->type, pairs->a, pairs->b, pairs->count, results);
    struct interval hull = interval_empty();
    for (size_t k = 0; k < pairs->count; k++)
        hull = interval_hull(hull, interval_of(integer_to_number(node->type, results[k])));
    return hull;
}

/* The result before it wraps, of an operation that is then monotonic in each argument; else NaN. */
static number unwrapped(enum node_op op, number a, number b) {
    switch (op) {
    case NODE_NEGATE:
        return -a;
    case NODE_ADD:
        return a + b;
    case NODE_SUBTRACT:
        return a - b;
    case NODE_MULTIPLY:
        return a * b;
    case NODE_DIVIDE:
        return a / b;
    case NODE_ABS:
        return fabsl(a);
    case NODE_SHIFT_LEFT:
        return b >= 0 && b < 64 ? ldexpl(a, (int)b) : NAN;
    case NODE_SHIFT_RIGHT:
        return b >= 0 ? a : NAN;
    case NODE_CAST:
    case NODE_NOT:
    case NODE_MIN:
    case NODE_MAX:
        return a;
    default:
        return NAN;
    }
}

/* For ranges too wide to try value by value. */
static struct interval from_corners(const struct node *node, struct interval a, struct interval b) {
    struct interval all = interval_of_integers(node->type);
    struct pairs pairs = {.count = 0};
    for (int corner = 0; corner < 4; corner++) {
        number x = corner & 1 ? a.high : a.low, y = corner & 2 ? b.high : b.low;
        number result = unwrapped(node->op, x, y);
        if (!(result >= all.low && result <= all.high))
            return all;
        add_pair(&pairs, x, y);
    }
    if (node->op == NODE_ABS && interval_contains(a, 0))
        add_pair(&pairs, 0, 0);
    return hull_of_results(node, &pairs);
}

struct interval element_integer(const struct node *node, struct interval a, struct interval b) {
    if ((node->op == NODE_DIVIDE || node->op == NODE_REMAINDER) && interval_contains(b, 0))
        return interval_of_integers(node->type);
    if (node->argument_count == 1)
        b = interval_of(0);
    number rows = a.high - a.low + 1, columns = b.high - b.low + 1;
    if (rows * columns > MAX_PAIRS)
        return from_corners(node, a, b);
    struct pairs pairs = {.count = 0};
    for (int row = 0; row < (int)rows; row++)
        for (int column = 0; column < (int)columns; column++)
            add_pair(&pairs, a.low + row, b.low + column);
    return hull_of_results(node, &pairs);
}
