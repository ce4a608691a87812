#include "expr/names.h"

#include "expr/functions.h"

#include <string.h>

static bool is_cast(const char *name) {
    enum dtype dtype;
    return strcmp(name, "T") == 0 || dtype_from_name(name, &dtype);
}

static bool refuse_call(const char *text, const struct syntax *call, struct error *err) {
    struct text advice = {0};
    function_suggest(call->name, &advice);
    error_at(err, text, call->at, "unknown function '%s'; %s", call->name, advice.data);
    text_free(&advice);
    return false;
}

static bool check_call(const char *text, const struct syntax *call, int *draws, struct error *err) {
    const struct function *function = function_find(call->name);
    if (!function && !is_cast(call->name))
        return refuse_call(text, call, err);
    if (call->option != OPTION_NONE && !(function && function->reduces))
        return error_at(err, text, call->at,
                        "%s takes no axis or block; the reductions do, such as sum and amax",
                        call->name);
    int argument_count = call->operand_count - call->option_count;
    if (!function)
        return argument_count == 1 ||
               error_at(err, text, call->at, "a cast takes 1 argument: %s(x)", call->name);
    if (argument_count != function->argument_count)
        return error_at(err, text, call->at, "%s takes %d argument%s, not %d: %s", call->name,
                        function->argument_count, function->argument_count == 1 ? "" : "s",
                        argument_count, function->usage);
    if ((function->op == NODE_RAND || function->op == NODE_RANDN) && ++*draws > EXPR_MAX_DRAWS)
        return error_at(err, text, call->at,
                        "an expression may call rand and randn at most %d times", EXPR_MAX_DRAWS);
    return true;
}

bool name_is_geometry(const char *name) {
    return strcmp(name, "shape") == 0 || strcmp(name, "index") == 0;
}

int expr_find_name(const struct expr *expr, const char *name) {
    for (int k = 0; k < expr->name_count; k++)
        if (strcmp(expr->names[k].name, name) == 0)
            return k;
    return -1;
}

/* No tensor or param may have one of these names, although MAX may be a param. The list never
 * grows, since saved configs may use the name of a newer function. */
static bool is_reserved_function(const char *name) {
    static const char *const reserved[] = {
        "abs", "min",  "max",     "clamp", "fma",  "floor",     "ceil",  "round", "sqrt", "rsqrt",
        "pow", "exp",  "exp2",    "expm1", "log",  "log2",      "log1p", "sin",   "cos",  "tanh",
        "erf", "relu", "sigmoid", "silu",  "gelu", "gelu_tanh", "rand",  "randn"};
    for (size_t k = 0; k < COUNT_OF(reserved); k++)
        if (strcmp(reserved[k], name) == 0)
            return true;
    return false;
}

static bool record_name(struct expr *expr, const struct syntax *item, struct error *err) {
    const char *text = expr->tree.text;
    bool assigns = item->kind == SYNTAX_ASSIGN || item->kind == SYNTAX_SCATTER;
    bool has_subscripts = item->kind == SYNTAX_SUBSCRIPT || item->kind == SYNTAX_SCATTER;
    if (has_subscripts && name_is_geometry(item->name))
        return !assigns || error_at(err, text, item->at, "%s[k] cannot be assigned", item->name);
    if (is_reserved_function(item->name))
        return error_at(err, text, item->at, "'%s' is a function: write %s, or use another name",
                        item->name, function_find(item->name)->usage);
    if (name_is_reserved_type(item->name))
        return error_at(err, text, item->at, "'%s' is a type: write %s(x), or use another name",
                        item->name, item->name);
    if (strcmp(item->name, "i") == 0 || strcmp(item->name, "n") == 0)
        return item->kind == SYNTAX_NAME ||
               error_at(err, text, item->at, "'%s' is built in and %s: use another name",
                        item->name, assigns ? "cannot be assigned" : "takes no subscript");
    int position = expr_find_name(expr, item->name);
    if (position < 0) {
        position = expr->name_count++;
        expr->names[position] =
            (struct expr_name){.name = item->name, .is_read_first = item->kind != SYNTAX_ASSIGN};
    }
    expr->names[position].is_subscripted |= has_subscripts;
    expr->names[position].is_plain |= !has_subscripts;
    expr->names[position].is_assigned |= assigns;
    return true;
}

static void record_divisor(struct expr *expr, const struct syntax *divisor) {
    bool is_named = divisor->kind == SYNTAX_NAME || divisor->kind == SYNTAX_SUBSCRIPT;
    int position = is_named ? expr_find_name(expr, divisor->name) : -1;
    if (position >= 0)
        expr->names[position].is_divisor = true;
}

const struct expr *expr_parse(const char *text, struct arena *arena, struct error *err) {
    struct expr *expr = arena_alloc(arena, 1, sizeof *expr);
    if (!parser_parse(text, GRAMMAR_STATEMENTS, arena, &expr->tree, err))
        return NULL;
    expr->names = arena_alloc(arena, (size_t)expr->tree.count, sizeof *expr->names);
    int draws = 0;
    for (int k = 0; k < expr->tree.count; k++) {
        const struct syntax *item = &expr->tree.items[k];
        if (item->kind == SYNTAX_CALL && !check_call(text, item, &draws, err))
            return NULL;
        if (item->name && item->kind != SYNTAX_CALL && !record_name(expr, item, err))
            return NULL;
        if (item->op == NODE_DIVIDE || item->op == NODE_REMAINDER)
            record_divisor(expr, &expr->tree.items[item->operands[item->operand_count - 1]]);
    }
    return expr;
}

const struct expr_name *expr_names(const struct expr *expr, int *count) {
    *count = expr->name_count;
    return expr->names;
}

bool expr_reduces(const struct expr *expr) {
    for (int k = 0; k < expr->tree.count; k++) {
        const struct syntax *item = &expr->tree.items[k];
        const struct function *function =
            item->kind == SYNTAX_CALL ? function_find(item->name) : NULL;
        if (function && function->reduces)
            return true;
    }
    return false;
}
