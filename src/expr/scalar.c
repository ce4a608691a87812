#include "expr/scalar.h"

#include "base/suggest.h"
#include "expr/arithmetic.h"
#include "expr/parser.h"

#include <math.h>
#include <string.h>

/* A failure travels as a value, so that one in a branch not taken does no harm. */
struct term {
    struct scalar scalar;
    const char *failure;
    int at;
    bool is_misspelt; /* No other values of the variables would mend it. */
};

struct evaluation {
    struct tree tree;
    const struct scalar_variable *variables;
    size_t variable_count;
    bool *is_read; /* By variable; may be NULL. */
    struct term *terms;
    bool is_misspelt; /* Of the item at hand, should it fail. */
    struct arena arena;
};

static const struct scalar_variable *find_variable(const struct evaluation *e, const char *name) {
    for (size_t k = 0; k < e->variable_count; k++)
        if (strcmp(e->variables[k].name, name) == 0)
            return &e->variables[k];
    return NULL;
}

static const char *look_up(struct evaluation *e, const char *name, struct scalar *result) {
    const struct scalar_variable *found = find_variable(e, name);
    if (found) {
        *result = found->scalar;
        if (e->is_read)
            e->is_read[found - e->variables] = true;
        return NULL;
    }
    e->is_misspelt = true;
    struct suggestion nearest = {.word = name};
    for (size_t k = 0; k < e->variable_count; k++)
        suggestion_offer(&nearest, e->variables[k].name);
    if (!nearest.best)
        return arena_printf(&e->arena, "unknown name '%s'", name);
    return arena_printf(&e->arena, "unknown name '%s'; did you mean '%s'?", name, nearest.best);
}

static const char *element_name(struct evaluation *e, const char *list, number position) {
    return arena_printf(&e->arena, "%s[%s]", list, number_format(position).text);
}

static const char *look_up_element(struct evaluation *e, const char *list, number position,
                                   struct scalar *result) {
    int length = 0;
    while (position < 0 && find_variable(e, element_name(e, list, length)))
        length++;
    return look_up(e, element_name(e, list, position + length < 0 ? position : position + length),
                   result);
}

static const char *look_up_size(struct evaluation *e, const char *name, struct scalar *result) {
    const char *variable = arena_printf(&e->arena, "sizeof(%s)", name);
    enum dtype dtype;
    if (find_variable(e, variable) || !dtype_from_name(name, &dtype))
        return look_up(e, variable, result);
    *result = (struct scalar){dtypes[dtype].bytes, true};
    return NULL;
}

static const char *divide_up(struct scalar a, struct scalar b, struct scalar *result) {
    const char *failure =
        b.value == 0 ? "division by zero" : arithmetic_apply(NODE_DIVIDE, a, b, result);
    if (failure)
        return failure;
    if (result->is_integer)
        result->value += fmodl(a.value, b.value) != 0 && (a.value < 0) == (b.value < 0);
    else
        *result = (struct scalar){ceill(result->value), number_is_integer(ceill(result->value))};
    return NULL;
}

static const char *call(struct evaluation *e, const struct syntax *item, struct scalar a,
                        struct scalar b, struct scalar *result) {
    static const char *const names[] = {"cdiv", "min", "max", "sizeof"};
    struct suggestion nearest = {.word = item->name};
    for (size_t k = 0; k < COUNT_OF(names); k++)
        suggestion_offer(&nearest, names[k]);
    e->is_misspelt = true;
    if (strcasecmp(nearest.best, item->name) != 0)
        return arena_printf(&e->arena, "unknown function '%s'; did you mean '%s'?", item->name,
                            nearest.best);
    if (strcasecmp(item->name, "sizeof") == 0)
        return "sizeof takes the name of a type";
    if (item->operand_count != 2)
        return arena_printf(&e->arena, "%s takes 2 arguments", item->name);
    e->is_misspelt = false;
    if (strcasecmp(item->name, "cdiv") == 0)
        return divide_up(a, b, result);
    return arithmetic_apply(strcasecmp(item->name, "min") == 0 ? NODE_MIN : NODE_MAX, a, b, result);
}

/* `in` holds the operands, none of which has failed. */
static const char *apply(struct evaluation *e, const struct syntax *item, const struct term *in,
                         struct scalar *result) {
    switch (item->kind) {
    case SYNTAX_NUMBER:
        *result = item->literal;
        return NULL;
    case SYNTAX_NAME:
        return look_up(e, item->name, result);
    case SYNTAX_SUBSCRIPT:
        return look_up_element(e, item->name, in[0].scalar.value, result);
    case SYNTAX_CALL:
        return call(e, item, in[0].scalar, in[1].scalar, result);
    case SYNTAX_LOGICAL:
        result->value = item->op == NODE_NOT ? in[0].scalar.value == 0 : in[1].scalar.value != 0;
        result->is_integer = true;
        return NULL;
    default:
        return arithmetic_apply(item->op, in[0].scalar, in[1].scalar, result);
    }
}

static struct term evaluate(struct evaluation *e, const struct syntax *item) {
    struct term in[MAX_OPERANDS] = {0}, out = {.at = item->at};
    for (int k = 0; k < item->operand_count; k++)
        in[k] = e->terms[item->operands[k]];
    if (item->kind == SYNTAX_CALL && strcasecmp(item->name, "sizeof") == 0 &&
        item->operand_count == 1 && e->tree.items[item->operands[0]].kind == SYNTAX_NAME) {
        out.failure = look_up_size(e, e->tree.items[item->operands[0]].name, &out.scalar);
        out.is_misspelt = true;
        return out;
    }
    bool first_is_true = in[0].scalar.value != 0;
    if (!in[0].failure && item->op == NODE_SELECT)
        return in[first_is_true ? 1 : 2];
    if (item->kind == SYNTAX_LOGICAL && item->op == (first_is_true ? NODE_OR : NODE_AND))
        in[1] = in[0];
    for (int k = 0; k < item->operand_count; k++)
        if (in[k].failure)
            return in[k];
    e->is_misspelt = false;
    out.failure = apply(e, item, in, &out.scalar);
    out.is_misspelt = e->is_misspelt;
    return out;
}

/* Without a `result`, only what is misspelt fails. */
static bool evaluate_text(const char *text, const struct scalar_variable *variables, size_t count,
                          struct scalar *result, bool *is_read, struct error *err) {
    struct evaluation e = {.variables = variables, .variable_count = count};
    e.is_read = is_read;
    bool ok = parser_parse(text, GRAMMAR_VALUE, &e.arena, &e.tree, err);
    if (ok) {
        e.terms = arena_alloc(&e.arena, (size_t)e.tree.count, sizeof *e.terms);
        for (int k = 0; k < e.tree.count; k++)
            e.terms[k] = evaluate(&e, &e.tree.items[k]);
        const struct term *root = &e.terms[e.tree.count - 1];
        if (result)
            *result = root->scalar;
        if (root->failure && (result || root->is_misspelt))
            ok = error_at(err, text, root->at, "%s", root->failure);
    }
    arena_free(&e.arena);
    return ok;
}

bool scalar_evaluate(const char *text, const struct scalar_variable *variables, size_t count,
                     struct scalar *result, struct error *err) {
    return evaluate_text(text, variables, count, result, NULL, err);
}

bool scalar_check(const char *text, const struct scalar_variable *variables, size_t count,
                  bool *is_read, struct error *err) {
    return evaluate_text(text, variables, count, NULL, is_read, err);
}
