/* A program as C++: a statement for each node. */
#include "plan/body.h"
#include "plan/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* How one lane is computed, with $0 to $2 for the arguments' lanes and $T for the node's type. */
static const char *const lane_formulas[NODE_OP_COUNT] = {
    [NODE_INDEX] = "i64(context.index(lane))",
    [NODE_CAST] = "convert<$T>($0)",
    [NODE_NEGATE] = "fn::negate($0)",
    [NODE_ADD] = "fn::add($0, $1)",
    [NODE_SUBTRACT] = "fn::subtract($0, $1)",
    [NODE_MULTIPLY] = "fn::multiply($0, $1)",
    [NODE_DIVIDE] = "fn::divide($0, $1)",
    [NODE_REMAINDER] = "fn::remainder($0, $1)",
    [NODE_LESS] = "b8($0 < $1)",
    [NODE_LESS_EQUAL] = "b8($0 <= $1)",
    [NODE_EQUAL] = "b8($0 == $1)",
    [NODE_NOT_EQUAL] = "b8($0 != $1)",
    [NODE_SELECT] = "$0 ? $1 : $2",
    [NODE_NOT] = "fn::invert($0)",
    [NODE_AND] = "$T($0 & $1)",
    [NODE_OR] = "$T($0 | $1)",
    [NODE_XOR] = "$T($0 ^ $1)",
    [NODE_SHIFT_LEFT] = "fn::shift_left($0, $1)",
    [NODE_SHIFT_RIGHT] = "fn::shift_right($0, $1)",
    [NODE_ABS] = "fn::abs($0)",
    [NODE_MIN] = "fn::min($0, $1)",
    [NODE_MAX] = "fn::max($0, $1)",
    [NODE_FMA] = "fn::fma($0, $1, $2)",
    [NODE_FLOOR] = "fn::floor($0)",
    [NODE_CEIL] = "fn::ceil($0)",
    [NODE_ROUND] = "fn::round($0)",
    [NODE_ROUND_AWAY] = "fn::round_away($0)",
    [NODE_ROUND_INWARD] = "fn::round_inward($0)",
    [NODE_POW2_FLOOR] = "fn::pow2_floor($0)",
    [NODE_POW2_CEIL] = "fn::pow2_ceil($0)",
    [NODE_NUDGE_AWAY] = "fn::nudge<false>($0)",
    [NODE_NUDGE_INWARD] = "fn::nudge<true>($0)",
    [NODE_TRUNC] = "fn::trunc($0)",
    [NODE_SQRT] = "fn::sqrt($0)",
    [NODE_COPYSIGN] = "fn::copysign($0, $1)",
    [NODE_RSQRT] = "fn::rsqrt($0)",
    [NODE_EXP] = "fn::exp($0)",
    [NODE_EXP2] = "fn::exp2($0)",
    [NODE_EXPM1] = "fn::expm1($0)",
    [NODE_LOG] = "fn::log($0)",
    [NODE_LOG2] = "fn::log2($0)",
    [NODE_LOG1P] = "fn::log1p($0)",
    [NODE_POW] = "fn::pow($0, $1)",
    [NODE_HYPOT] = "fn::hypot($0, $1)",
    [NODE_SINH] = "fn::sinh($0)",
    [NODE_COSH] = "fn::cosh($0)",
    [NODE_ATAN] = "fn::atan($0)",
    [NODE_ERFC] = "fn::erfc($0)",
    [NODE_TAN] = "fn::tan($0)",
    [NODE_SIN] = "fn::sin($0)",
    [NODE_COS] = "fn::cos($0)",
    [NODE_TANH] = "fn::tanh($0)",
    [NODE_ERF] = "fn::erf($0)",
};

/* What takes their place in f32 where the case's accuracy is `fast` or looser. */
static const char *const fast_formulas[NODE_OP_COUNT] = {
    [NODE_DIVIDE] = "approximate::divide($0, $1)",
    [NODE_SQRT] = "approximate::sqrt($0)",
    [NODE_RSQRT] = "approximate::rsqrt($0)",
    [NODE_EXP] = "approximate::exp2(fn::multiply($0, 1.44269504f))",
    [NODE_EXP2] = "approximate::exp2($0)",
    [NODE_LOG] = "fn::multiply(approximate::log2($0), 0.69314718f)",
    [NODE_LOG2] = "approximate::log2($0)",
    [NODE_SIN] = "approximate::sin($0)",
    [NODE_COS] = "approximate::cos($0)",
    [NODE_TAN] = "approximate::tan($0)",
    [NODE_TANH] = "approximate::tanh($0)",
};

bool body_approximates(const struct bench_case *c, const struct node *node) {
    return c->impl == IMPL_TUNED && c->accuracy >= ACCURACY_FAST && node->type == DTYPE_F32 &&
           fast_formulas[node->op];
}

/* An input that is also written is copied, since another output may still need its old value. */
static bool is_read_in_place(const struct codegen *gen, const struct node *node) {
    return node->op == NODE_INPUT && !gen->c->tensors[node->slot].is_output;
}

/* A param may have a node for each of several types. */
const char *body_variable(const struct codegen *gen, int position) {
    const struct node *nodes = gen->c->program->nodes, *node = &nodes[position];
    if (is_read_in_place(gen, node))
        return gen->tensor_names[node->slot];
    bool names_param = node->op == NODE_PARAM;
    for (int k = 0; names_param && k < position; k++)
        names_param = nodes[k].op != NODE_PARAM || nodes[k].slot != node->slot;
    return names_param ? gen->param_names[node->slot]
                       : arena_printf(&gen->plan->arena, "v%d", position);
}

/* In a shape [2, 3, 4], index[1] is i / 4 % 3. Constant divisors become products. The outermost
 * extent is left out, so that it is free to vary. */
static const char *coordinate_formula(struct codegen *gen, int dimension) {
    const struct shape *shape = &gen->c->shape;
    struct arena *arena = &gen->plan->arena;
    const char *steps = arena_printf(arena, "context.index(lane) / Index(%" PRIu64 ")",
                                     shape_step(shape, dimension));
    return dimension == 0 ? arena_printf(arena, "i64(%s)", steps)
                          : arena_printf(arena, "i64(%s %% Index(%" PRId64 "))", steps,
                                         shape->extents[dimension]);
}

const char *body_lane_formula(struct codegen *gen, const struct node *node,
                              const char *const *arguments) {
    struct text lane = {0};
    const char *const *formulas = body_approximates(gen->c, node) ? fast_formulas : lane_formulas;
    if (formulas == fast_formulas)
        codegen_include(gen, "approximate.cuh");
    const char *formula =
        node->op == NODE_COORDINATE ? coordinate_formula(gen, node->slot) : formulas[node->op];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): pack_formula takes the other nodes.
    for (const char *letter = formula; *letter; letter++) {
        if (*letter != '$')
            text_add_bytes(&lane, letter, 1);
        else if (*++letter == 'T')
            text_add(&lane, cpp_type(node->type));
        else
            text_add(&lane, arguments[*letter - '0']);
    }
    return arena_adopt(&gen->plan->arena, text_take(&lane));
}

/* Equal lanes are computed once, as the compiler would repeat a division for each. */
static void emit_lanes(struct codegen *gen, int position, enum uniformity uniformity) {
    const struct node *node = &gen->c->program->nodes[position];
    bool is_splat = uniformity == LANES_EQUAL;
    const char *arguments[COUNT_OF(node->arguments)] = {NULL};
    for (int a = 0; a < node->argument_count; a++)
        arguments[a] =
            arena_printf(&gen->plan->arena, "%s[%s]", body_variable(gen, node->arguments[a]),
                         is_splat ? "0" : "lane");
    const char *type = cpp_type(node->type), *lane = body_lane_formula(gen, node, arguments);
    if (is_splat)
        body_line(gen, "const auto v%d = splat<VECTOR, %s>(%s);", position, type, lane);
    else
        body_line(gen, "Pack<%s, VECTOR> v%d; FOR_EACH (lane, VECTOR) v%d[lane] = %s;", type,
                  position, position, lane);
}

/* C++ for a cast back to f16 or bf16 of one operation on two such values; NULL for other casts. */
static const char *pair_formula(struct codegen *gen, const struct node *cast) {
    static const char *const names[NODE_OP_COUNT] = {
        [NODE_ADD] = "add", [NODE_SUBTRACT] = "subtract", [NODE_MULTIPLY] = "multiply"};
    const struct node *nodes = gen->c->program->nodes, *operation = &nodes[cast->arguments[0]];
    if ((cast->type != DTYPE_F16 && cast->type != DTYPE_BF16) || !names[operation->op] ||
        operation->type != DTYPE_F32 || gen->table) /* A table may stand for the operands. */
        return NULL;
    int narrow[2];
    for (int k = 0; k < 2; k++) {
        const struct node *widened = &nodes[operation->arguments[k]];
        narrow[k] = widened->arguments[0];
        if (widened->op != NODE_CAST || nodes[narrow[k]].type != cast->type)
            return NULL;
    }
    codegen_include(gen, "pairs.cuh");
    return arena_printf(&gen->plan->arena, "pairs::%s(%s, %s)", names[operation->op],
                        body_variable(gen, narrow[0]), body_variable(gen, narrow[1]));
}

/* In the fewest digits that give the same bits, where a literal can. */
static const char *constant(struct arena *arena, enum dtype type, number value) {
    struct number_text digits = number_format(value);
    for (int count = FLT_DIG; type == DTYPE_F32 && count <= FLT_DECIMAL_DIG; count++) {
        snprintf(digits.text, sizeof digits.text, "%.*g", count, (double)value);
        if ((float)strtod(digits.text, NULL) == value)
            break;
    }
    if (fabsl(value) < 0x1p63L && (value != 0 || !signbit(value)))
        return arena_printf(arena, "%s(%s)", cpp_type(type), digits.text);
    return arena_printf(arena, "bits_as<%s>(u%d(0x%" PRIX64 ")) /* %s */", cpp_type(type),
                        8 * dtypes[type].bytes, dtype_encode(type, value), digits.text);
}

/* C++ for the nodes that are the same in every lane; NULL for the others. */
static const char *scalar_formula(struct codegen *gen, const struct node *node) {
    const struct bench_case *c = gen->c;
    switch (node->op) {
    case NODE_PARAM:
        return codegen_param(gen, node->type, c->params[node->slot].name, NULL,
                             c->params[node->slot].value);
    case NODE_COUNT:
        return codegen_add_value(gen,
                                 (struct kernel_value){node->type, c->count, .source = FROM_COUNT});
    case NODE_EXTENT: /* A constant, but for the outermost, which is free to vary. */
        if (node->slot == 0)
            return codegen_add_value(gen, (struct kernel_value){node->type,
                                                                (uint64_t)c->shape.extents[0],
                                                                .source = FROM_OUTER_EXTENT});
        return constant(&gen->plan->arena, node->type, c->shape.extents[node->slot]);
    case NODE_CONSTANT:
        return constant(&gen->plan->arena, node->type, node->value);
    default:
        return NULL;
    }
}

static bool is_from_integer(const struct program *program, int position) {
    const struct node *node = &program->nodes[position];
    return node->op == NODE_CAST && !dtype_is_float(program->nodes[node->arguments[0]].type);
}

/* As in sigmoid and silu: a division by 1 + exp(...), whose last bit is free. */
static bool may_divide_nearly(const struct node *nodes, const struct node *quotient) {
    const struct node *divisor = &nodes[quotient->arguments[1]];
    const struct node *one = &nodes[divisor->arguments[0]];
    return quotient->slack_ulp > 0 && divisor->op == NODE_ADD && one->op == NODE_CONSTANT &&
           one->value == 1 && nodes[divisor->arguments[1]].op == NODE_EXP;
}

/* C++ for one of the divisions in kernels/divide.cuh; NULL where each lane needs its own. */
static const char *quotient_formula(struct codegen *gen, const struct node *node,
                                    const enum uniformity *uniformity) {
    const struct program *program = gen->c->program;
    const int *operands = node->arguments;
    if (node->type != DTYPE_F32 || body_approximates(gen->c, node) ||
        node_uniformity(node, uniformity) == LANES_EQUAL)
        return NULL;
    const char *function = NULL;
    if (gen->c->impl == IMPL_TUNED && may_divide_nearly(program->nodes, node))
        function = "divide_nearly";
    else if (gen->vector >= 4 && uniformity[operands[0]] == LANES_DIFFER &&
             uniformity[operands[1]] != LANES_DIFFER)
        function =
            is_from_integer(program, operands[0]) ? "divide_by_uniform<true>" : "divide_by_uniform";
    else
        return NULL;
    codegen_include(gen, "divide.cuh");
    return arena_printf(&gen->plan->arena, "%s(%s, %s)", function, body_variable(gen, operands[0]),
                        body_variable(gen, operands[1]));
}

/* C++ for the nodes that are computed a whole pack at a time; NULL for the others. */
static const char *pack_formula(struct codegen *gen, const struct node *node,
                                const enum uniformity *uniformity) {
    struct arena *arena = &gen->plan->arena;
    const char *type = cpp_type(node->type);
    const char *scalar = scalar_formula(gen, node);
    if (scalar)
        return arena_printf(arena, "splat<VECTOR>(%s)", scalar);
    switch (node->op) {
    case NODE_INPUT:
        return gen->tensor_names[node->slot];
    case NODE_DIVIDE:
        return quotient_formula(gen, node, uniformity);
    case NODE_RAND:
    case NODE_RANDN:
        return arena_printf(arena, "draws.template %s<%s>(%d)",
                            node->op == NODE_RAND ? "unit" : "gauss", type, node->slot);
    case NODE_CAST: {
        if (node->is_stochastic) {
            codegen_include(gen, "stochastic.cuh");
            return arena_printf(arena, "round_stochastically<%s>(%s, draws.template bits<u16>(%d))",
                                type, body_variable(gen, node->arguments[0]), node->slot);
        }
        if (node_uniformity(node, uniformity) == LANES_EQUAL && !node->overflows)
            return NULL;
        const char *paired = pair_formula(gen, node);
        return paired
                   ? paired
                   : arena_printf(arena, "convert%s<%s>(%s)", node->overflows ? "_overflowing" : "",
                                  type, body_variable(gen, node->arguments[0]));
    }
    default:
        return NULL;
    }
}

enum uniformity node_uniformity(const struct node *node, const enum uniformity *uniformity) {
    enum uniformity least =
        node_ops[node->op].follows_position || node->is_stochastic ? LANES_DIFFER : LANES_EQUAL;
    for (int a = 0; a < node->argument_count; a++)
        if (uniformity[node->arguments[a]] < least)
            least = uniformity[node->arguments[a]];
    return least;
}

static const enum uniformity *find_uniformity(const struct codegen *gen) {
    const struct program *program = gen->c->program;
    enum uniformity *uniformity =
        arena_alloc(&gen->plan->arena, (size_t)program->node_count, sizeof *uniformity);
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        bool fills_table = gen->table && node->op == NODE_INPUT && node->slot == gen->table->tensor;
        uniformity[k] = fills_table              ? LANES_DIFFER
                        : node->op == NODE_INPUT ? gen->uniformity[node->slot]
                                                 : node_uniformity(node, uniformity);
    }
    return uniformity;
}

void emit_node(struct codegen *gen, int node, const enum uniformity *uniformity) {
    const char *formula = pack_formula(gen, &gen->c->program->nodes[node], uniformity);
    if (formula)
        body_line(gen, "const auto %s = %s;", body_variable(gen, node), formula);
    else
        emit_lanes(gen, node, uniformity[node]);
}

/* `is_needed` is NULL for every node, and `looked_up` is -1 for none. */
static void emit_nodes(struct codegen *gen, const bool *is_needed, int looked_up) {
    const struct program *program = gen->c->program;
    const enum uniformity *uniformity = find_uniformity(gen);
    for (int k = 0; k < program->node_count; k++) {
        if (is_read_in_place(gen, &program->nodes[k]) || (is_needed && !is_needed[k]))
            continue;
        if (k == looked_up)
            body_line(gen, "const auto %s = look_up<Entries, %d>(table, %s);",
                      body_variable(gen, k), gen->table->lanes,
                      gen->tensor_names[gen->table->tensor]);
        else
            emit_node(gen, k, uniformity);
    }
}

void emit_table(struct codegen *gen) {
    const struct table *table = gen->table;
    codegen_include(gen, "table.cuh");
    text_printf(&gen->body,
                "struct Entries {\n    template <int VECTOR>\n"
                "    static INLINE auto apply(const Pack<%s, VECTOR> &%s) {\n",
                cpp_type(gen->c->tensors[table->tensor].dtype), gen->tensor_names[table->tensor]);
    emit_nodes(gen, table->in_entry, -1);
    body_line(gen, "return %s;", body_variable(gen, table->node));
    text_printf(&gen->body, "    }\n};\n__device__ %s table[TABLE_ENTRIES];\n\n",
                cpp_type(gen->c->program->nodes[table->node].type));
}

void emit_formula(struct codegen *gen) {
    const struct program *program = gen->c->program;
    emit_nodes(gen, gen->table ? gen->table->in_body : NULL, gen->table ? gen->table->node : -1);
    for (int t = 0; t < gen->c->tensor_count; t++)
        if (gen->c->tensors[t].is_output)
            body_line(gen, "%s = %s;", gen->tensor_names[t],
                      body_variable(gen, program->results[t]));
}
