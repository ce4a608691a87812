/* How near to the true values a case's outputs must be. */
#include "config/builder.h"

static bool uses_fast_math(const struct user_kernel *kernel) {
    for (const char *const *option = kernel->options; *option; option++)
        if (strcmp(*option + strspn(*option, "-"), "use_fast_math") == 0)
            return true;
    return false;
}

enum accuracy builder_default_accuracy(const struct bench_case *c) {
    if (c->impl != IMPL_USER)
        return ACCURACY_STRICT;
    if (c->kernel->is_python)
        return ACCURACY_EAGER;
    return uses_fast_math(c->kernel) ? ACCURACY_FAST : ACCURACY_STANDARD;
}

bool config_force_accuracy(struct case_list *list, const char *name, struct error *err) {
    enum accuracy *level = arena_alloc(&list->arena, 1, sizeof *level);
    for (; *level < ACCURACY_NONE; ++*level)
        if (value_matches(name, accuracy_names[*level])) {
            list->forced_accuracy = level;
            return true;
        }
    return value_refuse_word(name, "accuracy", accuracy_names, ACCURACY_NONE, err);
}

static bool read_level(struct builder *b) {
    int level = builder_default_accuracy(&b->c);
    if (b->forced_accuracy)
        level = *b->forced_accuracy;
    else if (!builder_word(b, builder_take(b, KEY_ACCURACY), accuracy_names, ACCURACY_NONE, &level))
        return false;
    b->c.accuracy = level;
    return true;
}

static bool read_tolerance(struct builder *b, const struct setting *ulp, const struct setting *rtol,
                           const struct setting *atol, struct tolerance *tolerance) {
    if (ulp || rtol || atol)
        tolerance->kind = ulp ? TOLERANCE_ULP : TOLERANCE_RELATIVE;
    return builder_amount(b, ulp, &tolerance->ulp) && builder_amount(b, rtol, &tolerance->rtol) &&
           builder_amount(b, atol, &tolerance->atol);
}

static bool read_output_tolerance(struct builder *b, int t) {
    const struct setting *const *settings = b->operands[t].settings;
    struct tensor *tensor = &b->tensors[t];
    if (settings[KEY_OUTPUT_TOLERANCE] && !tensor->is_output)
        return builder_refuse(b, settings[KEY_OUTPUT_TOLERANCE],
                              "%s is only read, so it takes no tolerance", tensor->name);
    return read_tolerance(b, settings[KEY_OUTPUT_ULP], settings[KEY_OUTPUT_RTOL],
                          settings[KEY_OUTPUT_ATOL], &tensor->tolerance);
}

bool build_accuracy(struct builder *b) {
    for (int t = 0; t < b->c.tensor_count; t++)
        if (!read_output_tolerance(b, t))
            return false;
    return read_level(b) && read_tolerance(b, builder_take(b, KEY_ULP), builder_take(b, KEY_RTOL),
                                           builder_take(b, KEY_ATOL), &b->c.tolerance);
}
