/* The mistakes in a kernel's expressions that show without a device or a compile. */
#include "subject/user.h"

#include "base/suggest.h"
#include "ops/whole.h"

#include <string.h>

static bool check_texts(const struct user_scope *scope, const char *key, const char *const *texts,
                        int count, struct error *err) {
    for (int k = 0; k < count && texts[k]; k++)
        if (!scalar_check(texts[k], scope->variables, scope->count, NULL, err))
            return error_wrap(err, "%s", key);
    return true;
}

/* An expression knows no tensors, so its own error would suggest another name. */
static bool blame_nearest_tensor(const struct bench_case *c, const struct user_scope *scope,
                                 const char *text, struct error *err) {
    struct suggestion nearest = {.word = text};
    for (int t = 0; t < c->tensor_count; t++)
        suggestion_offer(&nearest, c->tensors[t].name);
    for (int k = 0; k < c->kernel->scratch_count; k++)
        suggestion_offer(&nearest, c->kernel->scratch[k].name);
    const char *tensor = nearest.best;
    for (size_t k = 0; k < scope->count; k++)
        suggestion_offer(&nearest, scope->variables[k].key.name);
    bool is_name = text[0] && !strpbrk(text, " !%&()*+-./<=>?[^|~");
    return is_name && nearest.best == tensor
               ? error_set(err, ERROR_INPUT, "unknown name '%.60s'; did you mean '%s'?", text,
                           tensor)
               : false;
}

static bool check_argument(const struct bench_case *c, const struct user_scope *scope,
                           const struct user_argument *argument, struct error *err) {
    for (int k = 0; k < argument->member_count; k++)
        if (!check_argument(c, scope, &argument->members[k], err))
            return false;
    int part = whole_part(c, argument->text);
    if (part >= 0)
        return whole_layout(c, part, &(struct layout){0}, err);
    return !argument->text || case_tensor(c, argument->text) >= 0 ||
           user_scratch_operand(c, argument->text) >= 0 || user_is_stream(c, argument->text) ||
           scalar_check(argument->text, scope->variables, scope->count, NULL, err) ||
           blame_nearest_tensor(c, scope, argument->text, err);
}

static bool check_arguments(const struct bench_case *c, const struct user_scope *scope,
                            struct arena *arena, struct error *err) {
    for (int k = 0; k < c->kernel->argument_count; k++) {
        const struct user_argument *argument = &c->kernel->arguments[k];
        if (check_argument(c, scope, argument, err))
            continue;
        const char *key = argument->keyword ? arena_printf(arena, "kwargs.%s", argument->keyword)
                                            : arena_printf(arena, "args[%d]", k);
        return error_wrap(err, "kernel.%s must be a tensor (%s)%s or an expression", key,
                          (char *)arena_adopt(arena, user_tensor_names(c)),
                          c->kernel->is_python ? ", a string written {\"text\": \"...\"}" : "");
    }
    return true;
}

static bool check_scratch(const struct user_kernel *kernel, const struct user_scope *scope,
                          struct arena *arena, struct error *err) {
    for (int k = 0; k < kernel->scratch_count; k++)
        if (!check_texts(scope,
                         arena_printf(arena, "kernel.scratch.%s.bytes", kernel->scratch[k].name),
                         &kernel->scratch[k].bytes, 1, err))
            return false;
    return true;
}

bool user_validate(const struct bench_case *c, struct error *err) {
    const struct user_kernel *kernel = c->kernel;
    struct arena arena = {0};
    struct user_scope scope = user_scope_create(c, &(struct device_facts){0}, &arena);
    bool ok = check_texts(&scope, "kernel.block", kernel->block, 3, err);
    user_scope_add_block(&scope, (uint32_t[]){1, 1, 1});
    ok = ok && check_texts(&scope, "kernel.grid", kernel->grid, 3, err) &&
         check_texts(&scope, "kernel.shared_bytes", &kernel->shared_bytes, 1, err) &&
         check_texts(&scope, "kernel.offset_increment", &kernel->offset_increment, 1, err) &&
         check_scratch(kernel, &scope, &arena, err) && check_arguments(c, &scope, &arena, err);
    arena_free(&arena);
    return ok;
}
