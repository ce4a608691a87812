/* Calls into distributions.cuh, with the constants that the host can work out once. */
#include "plan/body.h"

#include "base/integer.h"
#include "ops/stream.h"

#include <math.h>

enum { LEAST_FEISTEL_BITS = 4 };

static const char *emit_event(struct draft *draft, const char *param) {
    double threshold = rint((double)case_param(draft->c, param) * 0x1p32);
    return arena_printf(&draft->plan->arena, "draws.event(splat<VECTOR>(%s))",
                        draft_value(draft, DTYPE_U64, threshold));
}

static void emit_dropout(struct draft *draft, int out) {
    (void)out;
    body_dropout(draft, emit_event(draft, "keep"));
}

static void emit_uniform(struct draft *draft, int out) {
    const struct bench_case *c = draft->c;
    enum dtype dtype = c->tensors[out].dtype, working = body_working_type(c);
    number low = case_param(c, "low"), high = case_param(c, "high");
    number bottom = dtype_round(dtype, low) == low ? low : dtype_above(dtype, low);
    const char *start = body_param(draft, "low");
    const char *width = draft_value(draft, working, (double)high - (double)low);
    const char *least = draft_value(draft, working, bottom);
    body_line(draft, "sample::uniform<%s>(t%d, draws, %s, %s, %s, %s);",
              bottom == low ? "false" : "true", out, start, width, least,
              draft_value(draft, working, dtype_below(dtype, high)));
}

static void emit_normal(struct draft *draft, int out) {
    const char *mean = body_operand(draft, "mean");
    body_line(draft, "sample::normal<%s>(t%d, draws, %s, %s);",
              draft->c->op->kind == OP_LOG_NORMAL ? "true" : "false", out, mean,
              body_operand(draft, "std"));
}

static void emit_exponential(struct draft *draft, int out) {
    double mean = 1 / (double)case_param(draft->c, "rate");
    body_line(draft, "sample::exponential(t%d, draws, %s);", out,
              draft_value(draft, body_working_type(draft->c), mean));
}

static void emit_cauchy(struct draft *draft, int out) {
    const char *median = body_param(draft, "median");
    body_line(draft, "sample::cauchy(t%d, draws, %s, %s);", out, median,
              body_param(draft, "sigma"));
}

static void emit_geometric(struct draft *draft, int out) {
    enum dtype working = dtypes[draft->c->tensors[out].dtype].bytes == 8 ? DTYPE_F64 : DTYPE_F32;
    body_line(draft, "sample::geometric(t%d, draws, %s);", out,
              draft_value(draft, working, log1p(-(double)case_param(draft->c, "p"))));
}

static void emit_bernoulli(struct draft *draft, int out) {
    body_line(draft, "t%d = convert<%s>(%s);", out, draft_type(draft->c->tensors[out].dtype),
              stream_has_tensor_chance(draft->c) ? "draws.event(sample::thresholds(t0))"
                                                 : emit_event(draft, "p"));
}

static void emit_binomial(struct draft *draft, int out) {
    draft_include(draft, "binomial.cuh");
    body_line(draft, "sample::binomial(t%d, draws, t0, t1);", out);
}

static void emit_randint(struct draft *draft, int out) {
    struct integer_range span = stream_integer_range(draft->c);
    uint64_t largest = span.range - 1; /* Holds for a range of 0 too, which stands for 2^64. */
    int word_bits = largest <= UINT32_MAX ? 32 : 64;
    const char *low = draft_bits(draft, body_bound_type(draft->c), span.low);
    if (largest > 0 && (span.range & largest) == 0) {
        body_line(draft, "sample::randint_by_shift<u%d>(t%d, draws, %s, %s);", word_bits, out, low,
                  draft_bits(draft, DTYPE_U32, word_bits - __builtin_popcountll(largest)));
        return;
    }
    enum dtype word = word_bits == 32 ? DTYPE_U32 : DTYPE_U64;
    uint64_t rejected = (word_bits == 32 ? 1ULL << 32 : -span.range) % span.range;
    const char *range = draft_bits(draft, word, span.range);
    body_line(draft, "sample::randint(t%d, draws, %s, %s, %s);", out, low, range,
              draft_bits(draft, word, rejected));
}

static void emit_random_bits(struct draft *draft, int out) {
    body_line(draft, "sample::random_bits(t%d, draws);", out);
}

static void emit_feistel(struct draft *draft, int out) {
    uint64_t count = draft->c->count;
    uint64_t column_bits = max_u64(LEAST_FEISTEL_BITS, ceil_log2(count) / 2);
    uint64_t rows = max_u64(1 << LEAST_FEISTEL_BITS, cdiv(count, 1ULL << column_bits));
    const char *size = draft_bits(draft, DTYPE_U64, count);
    const char *height = draft_bits(draft, DTYPE_U32, rows);
    draft_include(draft, "feistel.cuh");
    body_line(draft, "feistel(t%d, draws, Index(%s), %s, %s);", out, size, height,
              draft_bits(draft, DTYPE_U32, column_bits));
}

void emit_sampler(struct draft *draft) {
    static void (*const emitters[])(struct draft *, int out) = {
        [OP_DROPOUT] = emit_dropout,         [OP_UNIFORM] = emit_uniform,
        [OP_NORMAL] = emit_normal,           [OP_LOG_NORMAL] = emit_normal,
        [OP_EXPONENTIAL] = emit_exponential, [OP_CAUCHY] = emit_cauchy,
        [OP_GEOMETRIC] = emit_geometric,     [OP_BERNOULLI] = emit_bernoulli,
        [OP_BINOMIAL] = emit_binomial,       [OP_RANDINT] = emit_randint,
        [OP_RANDOM_BITS] = emit_random_bits, [OP_RANDPERM] = emit_feistel,
    };
    draft_include(draft, "distributions.cuh");
    emitters[draft->c->op->kind](draft, case_tensor(draft->c, "out"));
}
