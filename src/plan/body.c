#include "plan/body.h"

#include <stdarg.h>
#include <stdio.h>

void body_line(struct draft *draft, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_printf(&draft->body, "        %s\n", line);
}

static enum dtype output_type(const struct bench_case *c) {
    return c->tensors[case_tensor(c, "out")].dtype;
}

enum dtype body_working_type(const struct bench_case *c) {
    return output_type(c) == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
}

enum dtype body_bound_type(const struct bench_case *c) {
    bool may_be_negative =
        c->op->kind == OP_RANDINT ? case_param(c, "low") < 0 : dtypes[output_type(c)].lowest < 0;
    return may_be_negative ? DTYPE_I64 : DTYPE_U64;
}

const char *body_param(struct draft *draft, const char *name) {
    return draft_value(draft, body_working_type(draft->c), case_param(draft->c, name));
}

const char *body_operand(struct draft *draft, const char *name) {
    int tensor = case_tensor(draft->c, name);
    if (tensor < 0)
        return arena_printf(&draft->plan->arena, "splat<VECTOR>(%s)", body_param(draft, name));
    return arena_printf(&draft->plan->arena, "convert<%s>(t%d)",
                        draft_type(body_working_type(draft->c)), tensor);
}

void body_dropout(struct draft *draft, const char *mask) {
    const struct bench_case *c = draft->c;
    enum dtype working = body_working_type(c);
    number keep = dtype_round(working, case_param(c, "keep"));
    number scale = working == DTYPE_F64 ? 1 / (double)keep : 1 / (float)keep;
    int mask_tensor = case_tensor(c, "mask");

    draft_include(draft, "dropout.cuh");
    body_line(draft, "t%d = %s;", mask_tensor, mask);
    body_line(draft, "t%d = convert<%s>(dropout<%s>(%s, t%d, %s));", case_tensor(c, "out"),
              draft_type(output_type(c)), keep == 0 ? "true" : "false",
              case_tensor(c, "y") < 0 ? "t0" : "t0, t1", mask_tensor,
              draft_value(draft, working, scale));
}

static void emit_draws(struct draft *draft, const char *draws) {
    const struct rng *rng = &draft->c->rng;
    const char *seed = draft_bits(draft, DTYPE_U64, rng->seed);
    const char *offset = draft_bits(draft, DTYPE_U64, rng->offset);
    if (draws) {
        body_line(draft, "auto &&draws = %s;", draws);
        return;
    }
    draft_include(draft, "native.cuh");
    body_line(draft, "NativeDraws<VECTOR, Place> draws{{%s, %s}, place};", seed, offset);
}

void emit_body(struct draft *draft, const char *draws) {
    const struct bench_case *c = draft->c;
    draft_include(draft, "functions.cuh");
    /* A skeleton that brings its own generator lends it; a place is just a value. */
    text_printf(&draft->body,
                "struct Body {\n    template <class Place>\n"
                "    static INLINE void apply(const Arguments &a, Place %splace",
                draws ? "&&" : "");
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        text_printf(&draft->body, ", %sPack<%s, VECTOR> &t%d", tensor->is_output ? "" : "const ",
                    draft_type(tensor->packed_bits ? DTYPE_BOOL : tensor->dtype), t);
    }
    text_add(&draft->body, ") {\n");

    if (case_is_random(c))
        emit_draws(draft, draws);
    if (c->op->kind == OP_FORMULA)
        emit_formula(draft);
    else if (case_follows_torch(c))
        emit_torch_sampler(draft);
    else
        emit_sampler(draft);
    text_add(&draft->body, "    }\n};\n");
}
