#include "expr/scalar.h"

#include "base/suggest.h"
#include "expr/arithmetic.h"
#include "expr/parser.h"

#include <math.h>
#include <string.h>

/* The value of one item of the tree. A failure travels as a value, so that one in a branch not
 * taken does no harm. */
struct term {
    struct scalar scalar;
    const char *failure;
    int at;           /* Where in the text it failed. */
    bool is_misspelt; /* No other values of the variables would mend the failure. */
};

struct evaluation {
    struct tree tree;
    const struct scalar_variable *variables;
    size_t variable_count;
    bool *is_read;      /* By variable; may be NULL. */
    struct term *terms; /* By item. */
    struct arena arena;
};

static struct term misspelt(const char *failure) {
    return (struct term){.failure = failure, .is_misspelt = true};
}

const struct scalar_variable *scalar_find(const struct scalar_variable *variables, size_t count,
                                          struct scalar_key key) {
    for (const struct scalar_variable *v = variables; v < variables + count; v++)
        if (v->key.form == key.form && v->key.position == key.position &&
            strcmp(v->key.name, key.name) == 0)
            return v;
    return NULL;
}

static bool is_defined(const struct evaluation *e, struct scalar_key key) {
    return scalar_find(e->variables, e->variable_count, key) != NULL;
}

static const char *spell(struct evaluation *e, struct scalar_key key) {
    if (key.form == SCALAR_ELEMENT)
        return arena_printf(&e->arena, "%s[%d]", key.name, key.position);
    return key.form == SCALAR_SIZE ? arena_printf(&e->arena, "sizeof(%s)", key.name) : key.name;
}

static struct term unknown_name(struct evaluation *e, const char *written) {
    struct suggestion nearest = {.word = written};
    for (size_t k = 0; k < e->variable_count; k++)
        suggestion_offer(&nearest, spell(e, e->variables[k].key));
    return misspelt(nearest.best ? arena_printf(&e->arena, "unknown name '%s'; did you mean '%s'?",
                                                written, nearest.best)
                                 : arena_printf(&e->arena, "unknown name '%s'", written));
}

static struct term look_up(struct evaluation *e, struct scalar_key key) {
    const struct scalar_variable *found = scalar_find(e->variables, e->variable_count, key);
    if (!found)
        return unknown_name(e, spell(e, key));
    if (e->is_read)
        e->is_read[found - e->variables] = true;
    return (struct term){.scalar = found->scalar};
}

static struct term look_up_element(struct evaluation *e, const char *list, number position) {
    int length = 0;
    while (is_defined(e, (struct scalar_key){list, SCALAR_ELEMENT, length}))
        length++;
    number from_start = position < 0 ? position + length : position;
    if (!number_is_integer(from_start) || from_start < 0 || from_start >= length)
        return unknown_name(e,
                            arena_printf(&e->arena, "%s[%s]", list, number_format(position).text));
    return look_up(e, (struct scalar_key){list, SCALAR_ELEMENT, (int)from_start});
}

/* Its operand is a name, and not a value. */
static struct term size_of(struct evaluation *e, const struct syntax *call) {
    const struct syntax *operand = &e->tree.items[call->operands[0]];
    if (call->operand_count != 1 || operand->kind != SYNTAX_NAME)
        return misspelt("sizeof takes the name of a type");
    struct scalar_key key = {operand->name, .form = SCALAR_SIZE};
    enum dtype dtype;
    if (!is_defined(e, key) && dtype_from_name(key.name, &dtype))
        return (struct term){.scalar = {dtypes[dtype].bytes, true}};
    return look_up(e, key);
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

static struct term call(struct evaluation *e, const struct syntax *item, const struct term *in) {
    enum { CDIV, MIN, MAX, SIZEOF, FUNCTION_COUNT };
    static const char *const names[FUNCTION_COUNT] = {"cdiv", "min", "max", "sizeof"};
    struct suggestion nearest = {.word = item->name};
    int function = 0;
    for (; function < FUNCTION_COUNT && strcasecmp(names[function], item->name) != 0; function++)
        suggestion_offer(&nearest, names[function]);
    if (function == FUNCTION_COUNT)
        return misspelt(arena_printf(&e->arena, "unknown function '%s'; did you mean '%s'?",
                                     item->name, nearest.best));
    if (item->operand_count != 2)
        return misspelt(arena_printf(&e->arena, "%s takes 2 arguments", item->name));
    struct term out = {0};
    out.failure = function == CDIV ? divide_up(in[0].scalar, in[1].scalar, &out.scalar)
                                   : arithmetic_apply(function == MIN ? NODE_MIN : NODE_MAX,
                                                      in[0].scalar, in[1].scalar, &out.scalar);
    return out;
}

/* `in` holds the operands, none of which has failed. */
static struct term apply(struct evaluation *e, const struct syntax *item, const struct term *in) {
    struct term out = {0};
    switch (item->kind) {
    case SYNTAX_NUMBER:
        return (struct term){.scalar = item->literal};
    case SYNTAX_NAME:
        return look_up(e, (struct scalar_key){.name = item->name});
    case SYNTAX_SUBSCRIPT:
        return look_up_element(e, item->name, in[0].scalar.value);
    case SYNTAX_CALL:
        return call(e, item, in);
    case SYNTAX_LOGICAL:
        out.scalar.value = item->op == NODE_NOT ? in[0].scalar.value == 0 : in[1].scalar.value != 0;
        out.scalar.is_integer = true;
        return out;
    default:
        out.failure = arithmetic_apply(item->op, in[0].scalar, in[1].scalar, &out.scalar);
        return out;
    }
}

static struct term evaluate(struct evaluation *e, const struct syntax *item) {
    struct term in[MAX_OPERANDS] = {0};
    for (int k = 0; k < item->operand_count; k++)
        in[k] = e->terms[item->operands[k]];
    bool first_is_true = in[0].scalar.value != 0;
    if (!in[0].failure && item->op == NODE_SELECT)
        return in[first_is_true ? 1 : 2];
    if (item->kind == SYNTAX_LOGICAL && item->op == (first_is_true ? NODE_OR : NODE_AND))
        in[1] = in[0]; /* The first operand decides, as in C. */

    bool is_sizeof = item->kind == SYNTAX_CALL && strcasecmp(item->name, "sizeof") == 0;
    for (int k = 0; k < item->operand_count && !is_sizeof; k++)
        if (in[k].failure)
            return in[k];
    struct term out = is_sizeof ? size_of(e, item) : apply(e, item, in);
    out.at = item->at;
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
