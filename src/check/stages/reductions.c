#include "check/stages/reductions.h"

#include "base/memory.h"

#include <float.h>
#include <stdlib.h>

static bool is_constant(const struct program *program, int position) {
    const struct node *node = &program->nodes[position];
    if (node->op == NODE_CAST || node->op == NODE_SUBTRACT)
        return is_constant(program, node->arguments[0]) &&
               program->nodes[node->arguments[node->argument_count - 1]].op != NODE_INPUT;
    return node->op == NODE_CONSTANT || node->op == NODE_PARAM || node->op == NODE_COUNT ||
           node->op == NODE_EXTENT;
}

/* The node under any casts and constant factors. */
static int unscaled(const struct program *program, int position) {
    const struct node *node = &program->nodes[position];
    bool is_product = node->op == NODE_MULTIPLY;
    if (node->op == NODE_CAST ||
        ((is_product || node->op == NODE_DIVIDE) && is_constant(program, node->arguments[1])))
        return unscaled(program, node->arguments[0]);
    return is_product && is_constant(program, node->arguments[0])
               ? unscaled(program, node->arguments[1])
               : position;
}

/* The d of d * d or pow(d, 2); else -1. */
static int root_of_square(const struct program *program, int position) {
    const struct node *node = &program->nodes[position],
                      *last = &program->nodes[node->arguments[1]];
    bool squares = (node->op == NODE_MULTIPLY && node->arguments[0] == node->arguments[1]) ||
                   (node->op == NODE_POW && last->op == NODE_CONSTANT && last->value == 2);
    return squares ? node->arguments[0] : -1;
}

static bool is_float_sum(const struct node *node) {
    return node_ops[node->op].reduces && node_ops[node->op].sums && dtype_is_float(node->type);
}

/* For a sum of (x - m) squared, where m is a mean or a scaled sum: that m. Else -1. */
static int centre_of(const struct program *program, int position) {
    const struct node *nodes = program->nodes;
    int root = is_float_sum(&nodes[position])
                   ? root_of_square(program, unscaled(program, nodes[position].arguments[0]))
                   : -1;
    const struct node *difference = root < 0 ? NULL : &nodes[unscaled(program, root)];
    for (int a = 0; difference && difference->op == NODE_SUBTRACT && a < 2; a++)
        if (is_float_sum(&nodes[unscaled(program, difference->arguments[a])]))
            return unscaled(program, difference->arguments[a]);
    return -1;
}

static bool is_factor(const struct program *program, int position) {
    for (int k = position + 1; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        bool is_first = node->argument_count > 0 && node->arguments[0] == position;
        bool is_second = node->argument_count > 1 && node->arguments[1] == position;
        if ((node->op == NODE_MULTIPLY && is_first != is_second) ||
            (node->op == NODE_DIVIDE && is_first) ||
            ((node->op == NODE_CAST || node->op == NODE_NEGATE) && is_first &&
             is_factor(program, k)))
            return true;
    }
    return false;
}

/* Whether the terms hold an exponential of something less a maximum. */
static bool has_shifted_exponential(const struct program *program, int position) {
    enum { UNUSED, USED, IN_EXPONENT } *uses = xcalloc((size_t)position + 1, sizeof *uses);
    bool is_found = false;
    uses[program->nodes[position].arguments[0]] = USED;
    for (int k = position - 1; k >= 0; k--) {
        const struct node *node = &program->nodes[k];
        is_found |= uses[k] == IN_EXPONENT && node->op == NODE_AMAX;
        bool is_exponential = node->op == NODE_EXP || node->op == NODE_EXP2;
        for (int a = 0; uses[k] && !node_ops[node->op].ends_stage && a < node->argument_count; a++)
            if (uses[node->arguments[a]] != IN_EXPONENT)
                uses[node->arguments[a]] = is_exponential ? IN_EXPONENT : uses[k];
    }
    free(uses);
    return is_found;
}

static bool is_plain_input(const struct program *program, int position) {
    const struct node *node = &program->nodes[position];
    if (node->op == NODE_CAST && node->type == DTYPE_F32)
        node = &program->nodes[node->arguments[0]];
    return (node->op == NODE_INPUT || node->op == NODE_GATHER) &&
           dtypes[node->type].precision <= FLT_MANT_DIG;
}

/* A term's products are those under any negations and choices, as in `if (mask) sum += x * y`. */
static enum fusion fusion_of(const struct program *program, int term) {
    enum { IS_TERM = 1, IS_IN_FACTOR = 2 };
    unsigned *uses = xcalloc((size_t)term + 1, sizeof *uses);
    bool has_rounded_factor = false, may_seem_exact = false;
    uses[term] = IS_TERM;
    for (int k = term; k >= 0; k--) {
        const struct node *node = &program->nodes[k];
        bool is_product = uses[k] & IS_TERM && node->op == NODE_MULTIPLY;
        bool is_fraction = node->op == NODE_DIVIDE || node->op == NODE_PARAM ||
                           (node->op == NODE_CONSTANT && node->unrounded != node->value);
        may_seem_exact |=
            (is_product && node->type == DTYPE_F64) || (uses[k] & IS_IN_FACTOR && is_fraction);
        for (int a = 0; a < node->argument_count; a++) {
            bool passes_on = node->op == NODE_NEGATE || (node->op == NODE_SELECT && a > 0);
            uses[node->arguments[a]] |= is_product  ? IS_IN_FACTOR
                                        : passes_on ? uses[k]
                                                    : uses[k] & IS_IN_FACTOR;
            has_rounded_factor |= is_product && !is_plain_input(program, node->arguments[a]);
        }
    }
    free(uses);
    return may_seem_exact       ? FUSION_SEEMS_EXACT
           : has_rounded_factor ? FUSION_IS_HIDDEN
                                : FUSION_IS_SHOWN;
}

struct reduction reduction_at(const struct program *program, int position) {
    const struct node *node = &program->nodes[position];
    struct reduction reduction = {node->op, node->type,
                                  .roundoff = ldexp(1, -dtypes[node->type].precision)};
    if (!is_float_sum(node))
        return reduction;
    reduction.is_scaled = is_factor(program, position);
    reduction.fusion = fusion_of(program, node->arguments[0]);
    reduction.is_square = root_of_square(program, node->arguments[0]) >= 0;
    reduction.is_variance = centre_of(program, position) >= 0;
    for (int k = position + 1; k < program->node_count; k++)
        reduction.is_centre |= centre_of(program, k) == position;
    reduction.is_online = has_shifted_exponential(program, position);
    return reduction;
}
