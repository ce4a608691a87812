/* Calls into torch_distributions.cuh, with the constants rounded as PyTorch rounds them. */
#include "plan/body.h"

#include "ops/stream.h"

static void emit_dropout(struct draft *draft, int out) {
    (void)out;
    bool or_equal = draft->c->rng.stream == STREAM_APEX;
    body_dropout(draft, arena_printf(&draft->plan->arena, "torch::event<f32, %s>(draws, %s)",
                                     or_equal ? "true" : "false", body_operand(draft, "keep")));
}

static void emit_uniform(struct draft *draft, int out) {
    enum dtype dtype = draft->c->tensors[out].dtype, working = body_working_type(draft->c);
    number low = dtype_round(dtype, dtype_round(working, case_param(draft->c, "low")));
    number high = dtype_round(dtype, dtype_round(working, case_param(draft->c, "high")));
    number width = working == DTYPE_F64 ? (double)high - (double)low : (float)high - (float)low;
    const char *start = draft_value(draft, working, low);
    const char *scale = draft_value(draft, working, dtype_round(dtype, width));
    body_line(draft, "torch::uniform(t%d, draws, %s, %s, %s);", out, start, scale,
              draft_value(draft, working, high));
}

static void emit_normal(struct draft *draft, int out) {
    const char *mean = body_operand(draft, "mean");
    body_line(draft, "torch::normal<%s>(t%d, draws, %s, %s);",
              draft->c->op->kind == OP_LOG_NORMAL ? "true" : "false", out, mean,
              body_operand(draft, "std"));
}

/* The ops that take their params as they are, in the table's order. */
static void emit_plain_call(struct draft *draft, int out) {
    struct text arguments = {0};
    for (const struct op_param *param = draft->c->op->params; param->name; param++)
        text_printf(&arguments, ", %s", body_param(draft, param->name));
    body_line(draft, "torch::%s(t%d, draws%s);", draft->c->op->name, out, text_string(&arguments));
    text_free(&arguments);
}

static void emit_bernoulli(struct draft *draft, int out) {
    bool from_tensor = stream_has_tensor_chance(draft->c);
    body_line(draft, "t%d = convert<%s>(torch::event<%s, %s>(draws, %s));", out,
              draft_type(draft->c->tensors[out].dtype),
              draft_type(from_tensor ? DTYPE_F32 : body_working_type(draft->c)),
              from_tensor ? "true" : "false", body_operand(draft, "p"));
}

static void emit_binomial(struct draft *draft, int out) {
    draft_include(draft, "torch_binomial.cuh");
    body_line(draft, "torch::binomial(t%d, draws, t0, t1);", out);
}

static void emit_randint(struct draft *draft, int out) {
    struct integer_range span = stream_integer_range(draft->c);
    int lanes =
        stream_torch_layout(draft->c, draft->facts->resident_threads, &draft->plan->arena).lanes;
    const char *low = draft_bits(draft, body_bound_type(draft->c), span.low);
    body_line(draft, "torch::randint(t%d, draws, %s, %s);", out, low,
              draft_bits(draft, lanes == 2 ? DTYPE_U64 : DTYPE_U32, span.range));
}

void emit_torch_sampler(struct draft *draft) {
    static void (*const emitters[])(struct draft *, int out) = {
        [OP_DROPOUT] = emit_dropout,        [OP_UNIFORM] = emit_uniform,
        [OP_NORMAL] = emit_normal,          [OP_LOG_NORMAL] = emit_normal,
        [OP_EXPONENTIAL] = emit_plain_call, [OP_CAUCHY] = emit_plain_call,
        [OP_GEOMETRIC] = emit_plain_call,   [OP_BERNOULLI] = emit_bernoulli,
        [OP_BINOMIAL] = emit_binomial,      [OP_RANDINT] = emit_randint,
        [OP_RANDOM_BITS] = emit_randint,
    };
    draft_include(draft, "torch_distributions.cuh");
    emitters[draft->c->op->kind](draft, case_tensor(draft->c, "out"));
}
