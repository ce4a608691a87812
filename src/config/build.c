/* The order of a case's steps, and the small ones among them. */
#include "config/builder.h"

#include <string.h>

enum { MAX_OPS = 64 };

static bool read_text(struct builder *b, enum key key, const char **text) {
    const struct setting *setting = builder_take(b, key);
    return !setting || value_text(setting->value, &b->scratch, text, b->err) ||
           builder_blame(b, setting);
}

static bool build_op(struct builder *b) {
    const char *names[MAX_OPS];
    int count = 0, position = -1;
    for (; count < MAX_OPS && op_at(count); count++)
        names[count] = op_at(count)->name;
    if (!read_text(b, KEY_NAME, &b->name) || !read_text(b, KEY_EXPR, &b->expr_text) ||
        !builder_word(b, builder_take(b, KEY_OP), names, count, &position))
        return false;
    if (position < 0 && !b->expr_text)
        return builder_refuse(b, NULL, "a case needs an \"op\", such as \"add\", or an \"expr\"");

    b->c.op = b->expr_text ? &op_expression : op_at(position);
    const char *formula = b->expr_text ? b->expr_text : b->c.op->formula;
    if (formula && !(b->expr = expr_parse(formula, &b->scratch, b->err)))
        return builder_blame(b, settings_find(b->settings, KEY_EXPR));
    return true;
}

static bool build_impl(struct builder *b) {
    struct setting *kernel = settings_find(b->settings, KEY_KERNEL);
    int impl = kernel ? IMPL_USER : IMPL_TUNED;
    if (!builder_word(b, builder_take(b, KEY_IMPL), impl_names, COUNT_OF(impl_names), &impl))
        return false;
    b->c.impl = impl;
    if (impl == IMPL_USER && !kernel)
        return builder_refuse(b, settings_find(b->settings, KEY_IMPL),
                              "\"user\" needs a \"kernel\"");
    if (impl == IMPL_USER)
        return builder_use(kernel) && build_kernel(b);
    if (kernel)
        error_store(b->err, ERROR_INPUT, "unused: add \"user\" to \"impl\", or remove \"impl\"");
    return builder_decline(b, kernel);
}

static void *keep(struct builder *b, const void *items, size_t count, size_t size) {
    b->bytes += count * size;
    return memcpy(arena_alloc(b->arena, count, size), items, count * size);
}

static bool build_program(struct builder *b) {
    struct bench_case *c = &b->c;
    if (!b->expr)
        return true;
    const struct expr_scope scope = {c->dtype,  b->tensors,     c->tensor_count,
                                     c->params, c->param_count, c->shape.rank};
    const struct program *compiled = expr_compile(b->expr, &scope, &b->scratch, b->err);
    if (!compiled)
        return builder_blame(b, settings_find(b->settings, KEY_EXPR));
    struct program *program = keep(b, compiled, 1, sizeof *program);
    struct node *nodes = keep(b, compiled->nodes, compiled->node_count, sizeof *nodes);
    program->nodes = nodes;
    program->text = keep(b, compiled->text, strlen(compiled->text) + 1, 1);
    c->program = program;
    build_following_extents(b);
    return build_output_shapes(b, program, nodes);
}

static bool keep_tensors(struct builder *b) {
    b->c.tensors = keep(b, b->tensors, b->c.tensor_count, sizeof *b->tensors);
    return true;
}

bool build_case(struct builder *b) {
    static bool (*const steps[])(struct builder *) = {
        build_op,
        build_impl,
        build_params,
        build_operands,
        build_check_required_params,
        build_read_files,
        build_dtypes,
        build_shapes,
        build_program,
        build_requirements,
        build_returns,
        build_check_scratch_names,
        build_layouts,
        build_data,
        build_accuracy,
        build_check_overlaps,
        keep_tensors,
        build_check_empty_groups,
        build_stochastic_casts,
        build_rng,
        build_check_stream,
        build_check_domain,
        build_measurement,
    };
    for (size_t k = 0; k < b->settings->count; k++)
        b->settings->all[k]->is_taken = false;

    bool ok = true;
    for (size_t k = 0; k < COUNT_OF(steps) && ok; k++)
        ok = steps[k](b);
    if (ok) {
        build_id(b);
        build_json(b);
        b->bytes += strlen(b->c.id) + strlen(b->c.json) + sizeof b->c;
    }
    text_free(&b->kernel_texts);
    arena_free(&b->scratch);
    return ok;
}

bool config_recheck(const struct bench_case *c, struct error *err) {
    struct scalar_choice scalars[MAX_OP_PARAMS];
    struct builder b = {
        .settings = &(struct settings){.place = ""}, .err = err, .c = *c, .scalars = scalars};
    memcpy(b.tensors, c->tensors, (size_t)c->tensor_count * sizeof *c->tensors);
    for (const struct op_param *row = c->op->params; row->name; row++)
        if (!row->domain->words[0])
            scalars[b.scalar_count++] =
                (struct scalar_choice){row->name, row, .value = case_param(c, row->name)};
    bool ok = build_check_overlaps(&b) && build_check_empty_groups(&b) && build_check_stream(&b) &&
              build_check_domain(&b);
    arena_free(&b.scratch);
    return ok;
}
