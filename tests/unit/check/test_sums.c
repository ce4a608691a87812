/* The bound on a sum, against row kernels that are written out here in f32: every right way to add
 * passes on every kind of row, and each fault fails on some kind, in long rows too. */
#include "../config/fixture.h"

#include "base/integer.h"
#include "check/stages/staged_check.h"
#include "tensor/data.h"

#include <math.h>

enum { X, OUT };
enum way {
    SERIAL,
    BACKWARD,
    STRIDED,
    PAIRWISE,
    IN_DOUBLE,
    SCALED,
    RUNNING,
    RUNNING_IN_PARTS,
    WAYS
};
enum mistake { NONE, DROPS, DOUBLES, HALF_PARTIALS, N_LESS_ONE, NAIVE_VARIANCE, ZERO_MAXIMUM };

struct recipe {
    enum way way;
    enum mistake mistake;
};

typedef void row_kernel(struct recipe recipe, const float *x, size_t n, float *out);

static float pairwise(const float *terms, size_t n) {
    return n == 1 ? terms[0] : pairwise(terms, n / 2) + pairwise(terms + n / 2, n - n / 2);
}

static float strided(const float *terms, size_t n, bool in_half) {
    enum { THREADS = 96 };
    float total = 0;
    for (size_t thread = 0; thread < THREADS; thread++) {
        float partial = 0;
        for (size_t k = thread; k < n; k += THREADS)
            partial =
                in_half ? (float)dtype_round(DTYPE_F16, partial + terms[k]) : partial + terms[k];
        total += partial;
    }
    return total;
}

/* The sum of the terms, times `scale`. It may change the terms. */
static float add_up(struct recipe recipe, float *terms, size_t n, float scale) {
    terms[n - 1] *= recipe.mistake == DROPS ? 0.0f : recipe.mistake == DOUBLES ? 2.0f : 1.0f;
    if (recipe.way == PAIRWISE || recipe.way == STRIDED)
        return scale * (recipe.way == PAIRWISE
                            ? pairwise(terms, n)
                            : strided(terms, n, recipe.mistake == HALF_PARTIALS));
    float sum = 0;
    double wide = 0;
    for (size_t k = 0; k < n; k++) {
        sum += terms[recipe.way == BACKWARD ? n - 1 - k : k] * (recipe.way == SCALED ? scale : 1);
        wide += terms[k];
    }
    return recipe.way == IN_DOUBLE ? (float)(wide * scale)
           : recipe.way == SCALED  ? sum
                                   : sum * scale;
}

static float reciprocal_of(struct recipe recipe, size_t n) {
    return 1 / (float)(n - (recipe.mistake == N_LESS_ONE));
}

static void rmsnorm(struct recipe recipe, const float *x, size_t n, float *out) {
    for (size_t k = 0; k < n; k++)
        out[k] = x[k] * x[k];
    float r = 1 / sqrtf(add_up(recipe, out, n, reciprocal_of(recipe, n)) + 1e-6F);
    for (size_t k = 0; k < n; k++)
        out[k] = x[k] * r;
}

struct moments {
    float count, mean, squares;
};

/* Welford's for each part, and Chan's to join them. The few elements that are left over come first,
 * as a part of their own. */
static struct moments running_moments(const float *x, size_t n, size_t parts) {
    struct moments all = {0};
    size_t even = n / parts * parts;
    for (size_t part = n == even; part <= (even ? parts : 0); part++) {
        struct moments own = {0};
        for (size_t k = part ? part - 1 : even; k < (part ? even : n); k += part ? parts : 1) {
            float step = x[k] - own.mean;
            own.mean += step / ++own.count;
            own.squares += step * (x[k] - own.mean);
        }
        float step = own.mean - all.mean, share = own.count / (all.count + own.count);
        all = (struct moments){all.count + own.count, all.mean + step * share,
                               all.squares + own.squares + step * step * all.count * share};
    }
    return all;
}

static void layernorm(struct recipe recipe, const float *x, size_t n, float *out) {
    struct moments moments = running_moments(x, n, recipe.way == RUNNING ? 1 : 32);
    float mean = moments.mean, variance = moments.squares / (float)n;
    if (recipe.way < RUNNING) {
        memcpy(out, x, n * sizeof *x);
        mean = add_up((struct recipe){recipe.way == SCALED ? SERIAL : recipe.way, NONE}, out, n,
                      1 / (float)n);
        bool is_naive = recipe.mistake == NAIVE_VARIANCE;
        for (size_t k = 0; k < n; k++)
            out[k] = is_naive ? x[k] * x[k] : (x[k] - mean) * (x[k] - mean);
        variance = add_up(recipe, out, n, reciprocal_of(recipe, n));
        variance = is_naive ? fmaxf(variance - mean * mean, 0) : variance;
    }
    for (size_t k = 0; k < n; k++)
        out[k] = (x[k] - mean) / sqrtf(variance + 1e-5F);
}

static void softmax(struct recipe recipe, const float *x, size_t n, float *out) {
    float top = recipe.mistake == ZERO_MAXIMUM ? 0 : -INFINITY, sum = 0;
    for (size_t k = 0; k < n; k++) {
        float higher = fmaxf(top, x[k]);
        sum = x[k] == -INFINITY ? sum : sum * expf(top - higher) + expf(x[k] - higher);
        top = higher;
    }
    for (size_t k = 0; k < n; k++)
        out[k] = expf(x[k] - top);
    sum = recipe.way < RUNNING ? add_up(recipe, out, n, 1) : sum;
    for (size_t k = 0; k < n; k++)
        out[k] = expf(x[k] - top) * (1 / sum);
}

static void row_sum(struct recipe recipe, const float *x, size_t n, float *out) {
    memcpy(out, x, n * sizeof *x);
    float sum = add_up(recipe, out, n, 1);
    for (size_t k = 0; k < n; k++)
        out[k] = sum;
}

static const struct formula {
    const char *expr;
    row_kernel *kernel;
    enum way end_of_ways;
    unsigned mistakes;
} formulas[] = {
    {"x * rsqrt(mean(x * x) + 1e-6)", rmsnorm, RUNNING,
     1 << DROPS | 1 << DOUBLES | 1 << HALF_PARTIALS | 1 << N_LESS_ONE},
    {"d = x - mean(x); d * rsqrt(mean(d * d) + 1e-5)", layernorm, WAYS,
     1 << DROPS | 1 << DOUBLES | 1 << N_LESS_ONE | 1 << NAIVE_VARIANCE},
    {"softmax(x)", softmax, RUNNING_IN_PARTS,
     1 << DROPS | 1 << DOUBLES | 1 << HALF_PARTIALS | 1 << ZERO_MAXIMUM},
    {"sum(x) + 0 * i", row_sum, SCALED, 1 << DROPS | 1 << DOUBLES | 1 << HALF_PARTIALS},
};

struct tensors {
    float *elements[2];
    size_t length;
};

static bool read_rows(void *context, int tensor, bool is_after, const struct box *box,
                      uint64_t start, size_t count, void *elements, struct error *err) {
    (void)is_after, (void)err;
    const struct tensors *tensors = context;
    size_t width = (size_t)box->shape.extents[1];
    for (size_t k = 0; k < count; k++)
        ((float *)elements)[k] =
            tensors->elements[tensor][(box->first[0] + (start + k) / width) * tensors->length +
                                      box->first[1] + (start + k) % width];
    return true;
}

/* The first fault on `rows` rows of the mix, which the caller frees; NULL where all are right. */
static char *judge(const struct formula *formula, struct recipe recipe, size_t rows, size_t length,
                   struct row_mix mix) {
    char *config = xprintf("{'expr': '%s', 'shape': [%zu, %zu], 'accuracy': 'standard'}",
                           formula->expr, rows, length);
    struct case_list list = load(config);
    struct bench_case c = list.cases[0];
    c.rows = mix;
    c.is_variant = true;
    struct tensors tensors = {{xcalloc(c.count, sizeof(float)), xcalloc(c.count, sizeof(float))},
                              length};
    struct error err;
    struct data_reader *reader = data_open(&c.tensors[X], c.seed, &err);
    data_read(reader, 0, c.count, tensors.elements[X]);
    rows_overlay(&c, X, 0, c.count, tensors.elements[X]);
    for (size_t row = 0; row < rows; row++)
        formula->kernel(recipe, tensors.elements[X] + row * length, length,
                        tensors.elements[OUT] + row * length);

    struct result result = {0};
    assert_true(
        staged_check(&c, &(struct tensor_reader){read_rows, .context = &tensors}, &result, &err));
    char *fault = result.check.fault_count ? fault_describe(result.check.faults) : NULL;
    result_free(&result);
    data_close(reader);
    free(tensors.elements[X]);
    free(tensors.elements[OUT]);
    case_list_free(&list);
    free(config);
    return fault;
}

static const struct row_mix every_kind = {.kinds = (1 << ROW_KINDS) - 1};

/* GPUELEM_ROW_LENGTH tries one more length, such as a vocabulary's. */
static void every_order_passes(void **state) {
    (void)state;
    const char *extra = getenv("GPUELEM_ROW_LENGTH");
    const size_t lengths[] = {1, 2, 3, 33, 257, 4099, extra ? strtoul(extra, NULL, 10) : 64};
    int wrong = 0;
    for (const struct formula *f = formulas; f < formulas + COUNT_OF(formulas); f++)
        for (enum way way = 0; way < f->end_of_ways; way++)
            for (size_t k = 0; k < COUNT_OF(lengths); k++) {
                size_t rows = (size_t)ROW_KINDS * (lengths[k] > 1000  ? 1
                                                   : lengths[k] > 100 ? 4
                                                                      : 16);
                char *fault = judge(f, (struct recipe){way, NONE}, rows, lengths[k], every_kind);
                if (fault)
                    print_error("%s, way %d, length %zu: %s\n", f->expr, way, lengths[k], fault);
                wrong += fault != NULL;
                free(fault);
            }
    assert_int_equal(wrong, 0);
}

static void every_mistake_fails(void **state) {
    (void)state;
    const size_t lengths[] = {200, 12289};
    int missed = 0;
    for (const struct formula *f = formulas; f < formulas + COUNT_OF(formulas); f++)
        for (enum mistake mistake = DROPS; f->mistakes >> mistake; mistake++)
            for (size_t k = 0; f->mistakes >> mistake & 1 && k < COUNT_OF(lengths); k++) {
                char *fault = judge(f, (struct recipe){STRIDED, mistake}, ROW_KINDS, lengths[k],
                                    (struct row_mix){.kinds = PLAIN_ROWS});
                if (!fault)
                    print_error("%s, mistake %d, length %zu\n", f->expr, mistake, lengths[k]);
                missed += !fault;
                free(fault);
            }
    assert_int_equal(missed, 0);
}

static void a_failure_names_the_row_and_the_cause(void **state) {
    (void)state;
    char *fault = judge(&formulas[0], (struct recipe){SERIAL, DROPS}, 1, 4096,
                        (struct row_mix){.kinds = 1 << ROW_SPIKE});
    assert_contains(fault, row_kind_names[ROW_SPIKE]);
    assert_contains(fault, "element 4095 is not in the sum");
    free(fault);
}

/* A row that does not fit in a box is added up in passes, and its bound is at its loosest. */
static void a_very_long_row_is_judged_too(void **state) {
    (void)state;
    enum { LENGTH = (1 << 20) + 77 };
    struct row_mix ordinary = {.kinds = 1 << ROW_ORDINARY};
    assert_null(judge(&formulas[2], (struct recipe){SERIAL, NONE}, 1, LENGTH, ordinary));
    char *fault = judge(&formulas[3], (struct recipe){PAIRWISE, DROPS}, 1, LENGTH,
                        (struct row_mix){.kinds = 1 << ROW_INTEGERS});
    assert_non_null(fault);
    free(fault);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_passes),
        cmocka_unit_test(every_mistake_fails),
        cmocka_unit_test(a_failure_names_the_row_and_the_cause),
        cmocka_unit_test(a_very_long_row_is_judged_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
