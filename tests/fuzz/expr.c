#include "fuzz.h"

#include "expr/expr.h"
#include "expr/scalar.h"

#include <math.h>

static void require_sound(const struct program *program, const struct expr_scope *scope,
                          const char *text) {
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        require(node->type < DTYPE_COUNT, "every node has a type", text);
        for (int a = 0; a < node->argument_count; a++)
            require(node->arguments[a] >= 0 && node->arguments[a] < k, "arguments come first",
                    text);
        require(!node_ops[node->op].reduces || node->slot < program->grouping_count,
                "a reduction has a grouping", text);
        int subscripts[MAX_RANK];
        require((node->op != NODE_GATHER && !node_ops[node->op].scatters) ||
                    program_subscripts(program, node, subscripts) == scope->rank,
                "each dimension has a subscript", text);
    }
    for (int t = 0; t < scope->tensor_count; t++)
        require(!scope->tensors[t].is_output ||
                    program->nodes[program->results[t]].type == scope->tensors[t].dtype,
                "each output has a result of its dtype", text);
}

/* The first letter of a name gives its dtype, and makes it a param if it is a capital. */
static void compile(const struct expr *expr, enum dtype dtype, const char *text,
                    struct arena *arena) {
    static const number constants[] = {0, -1, 0.5, 300, 0x1p63L, 1e300, NAN};
    int count;
    const struct expr_name *names = expr_names(expr, &count);
    if (count > MAX_INPUTS)
        return;
    const struct shape shape = {2, {3, 5}};
    struct tensor tensors[MAX_INPUTS];
    struct param params[MAX_INPUTS];
    struct expr_scope scope = {.dtype = dtype, .tensors = tensors, .params = params, .rank = 2};
    for (const struct expr_name *name = names; name < names + count; name++) {
        unsigned char letter = (unsigned char)name->name[0];
        if (name->is_read_first && letter <= 'Z')
            params[scope.param_count++] =
                (struct param){name->name, constants[letter % COUNT_OF(constants)]};
        else if (name->is_read_first || letter != 't')
            tensors[scope.tensor_count++] = (struct tensor){.name = name->name,
                                                            .dtype = letter % DTYPE_COUNT,
                                                            .layout.shape = shape,
                                                            .is_input = name->is_read_first,
                                                            .is_output = name->is_assigned};
    }
    struct error err = {0};
    const struct program *program = expr_compile(expr, &scope, arena, &err);
    if (program)
        require_sound(program, &scope, text);
    else
        require_clear_refusal(&err);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    static const struct scalar_variable variables[] = {
        {{.name = "n"}, {1000, true}},
        {{"shape", SCALAR_ELEMENT, 0}, {0, true}},
        {{"x.stride", SCALAR_ELEMENT, 0}, {-1, true}},
        {{.name = "p"}, {0.1, false}}};
    struct arena arena = {0};
    const char *text = memcpy(arena_alloc(&arena, count + 1, 1), bytes, count);
    struct error err = {0};
    struct scalar scalar;
    if (!scalar_evaluate(text, variables, COUNT_OF(variables), &scalar, &err))
        require_clear_refusal(&err);

    const struct expr *expr = expr_parse(text, &arena, &err);
    if (expr)
        compile(expr, count % DTYPE_COUNT, text, &arena);
    else
        require_clear_refusal(&err);
    arena_free(&arena);
    return 0;
}
