/* The names in a user's kernel expressions: what they stand for, and which ones it uses. */
#include "base/text.h"
#include "subject/user.h"

#include <inttypes.h>
#include <string.h>

/* n, seed, p, block[k] and the like, with room to spare. */
enum { FIXED_NAMES = 16 };

static struct scalar_key plain(const char *name) {
    return (struct scalar_key){.name = name};
}

static struct scalar_key element(const char *list, int position) {
    return (struct scalar_key){list, SCALAR_ELEMENT, position};
}

static struct scalar_key size_of(const char *name) {
    return (struct scalar_key){name, .form = SCALAR_SIZE};
}

static bool has(const struct user_scope *scope, struct scalar_key key) {
    return scalar_find(scope->variables, scope->count, key) != NULL;
}

static void add(struct user_scope *scope, struct scalar_key key, number value, bool is_integer) {
    if (!has(scope, key))
        scope->variables[scope->count++] = (struct scalar_variable){key, {value, is_integer}};
}

static const char *strides_of(const struct tensor *tensor, struct arena *arena) {
    return arena_printf(arena, "%s.stride", tensor->name);
}

static void add_geometry(struct user_scope *scope, const struct bench_case *c,
                         struct arena *arena) {
    add(scope, plain("n"), c->count, true);
    for (int d = 0; d < c->shape.rank; d++)
        add(scope, element("shape", d), c->shape.extents[d], true);
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        add(scope, size_of(tensor->name), dtypes[tensor->dtype].bytes, true);
        if (tensor->packed_bits)
            continue;
        struct layout layout = tensor_expand(tensor, &c->shape);
        const char *strides = strides_of(tensor, arena);
        const char *extents = arena_printf(arena, "%s.shape", tensor->name);
        for (int d = 0; d < layout.shape.rank; d++) {
            add(scope, element(strides, d), layout.strides[d], true);
            add(scope, element(extents, d), layout.shape.extents[d], true);
        }
    }
}

/* A real param that happens to be whole stays real, so that 1 / (1 - p) still works at p = 1. */
static void add_params(struct user_scope *scope, const struct bench_case *c) {
    enum op_kind kind = c->op->kind;
    bool integers = kind == OP_RANDINT || kind == OP_RANDPERM ||
                    (kind == OP_FORMULA && !dtype_is_float(c->dtype));
    for (int k = 0; k < c->param_count; k++) {
        number value = c->params[k].value;
        add(scope, plain(c->params[k].name), value, integers && number_is_integer(value));
    }
    if (kind == OP_DROPOUT)
        add(scope, plain("p"), 1 - (double)case_param(c, "keep"), false);
}

/* A define that holds no number, such as a type's name, is the compiler's alone. */
static void add_defines(struct user_scope *scope, const struct user_kernel *kernel) {
    for (int k = 0; k < kernel->define_count; k++) {
        const struct user_define *define = &kernel->defines[k];
        struct scalar scalar;
        struct error ignored;
        if (define->value &&
            scalar_evaluate(define->value, scope->variables, scope->count, &scalar, &ignored))
            add(scope, plain(define->name), scalar.value, scalar.is_integer);
    }
}

struct user_scope user_scope_create(const struct bench_case *c, const struct device_facts *facts,
                                    struct arena *arena) {
    size_t capacity = FIXED_NAMES + (size_t)(MAX_TENSORS + 1) * (2 * MAX_RANK + 1) +
                      (size_t)c->param_count + (size_t)c->kernel->define_count;
    struct user_scope scope = {arena_alloc(arena, capacity, sizeof *scope.variables), 0};
    add_geometry(&scope, c, arena);
    add_params(&scope, c);
    add_defines(&scope, c->kernel);
    add(&scope, plain("seed"), c->rng.seed, true);
    add(&scope, plain("offset"), c->rng.offset, true);
    add(&scope, size_of("T"), dtypes[c->dtype].bytes, true);
    add(&scope, plain("sm_count"), facts->sm_count, true);
    add(&scope, plain("threads_per_sm"), facts->threads_per_sm, true);
    return scope;
}

void user_scope_add_block(struct user_scope *scope, const uint32_t block[3]) {
    add(scope, plain("block"), (number)block[0] * block[1] * block[2], true);
    for (int d = 0; d < 3; d++)
        add(scope, element("block", d), block[d], true);
}

char *user_tensor_names(const struct bench_case *c) {
    struct text names = {0};
    for (int t = 0; t < c->tensor_count; t++)
        text_printf(&names, "%s%s", t ? ", " : "", c->tensors[t].name);
    return text_take(&names);
}

bool user_evaluate(const struct user_scope *scope, const char *text, struct scalar *value,
                   struct error *err) {
    if (scalar_evaluate(text, scope->variables, scope->count, value, err))
        return true;
    err->kind = ERROR_REFUSED;
    return false;
}

bool user_evaluate_count(const struct user_scope *scope, const char *key, const char *text,
                         uint64_t most, uint64_t *count, struct error *err) {
    struct scalar scalar;
    if (!user_evaluate(scope, text, &scalar, err))
        return error_wrap(err, "%s", key);
    if (!number_is_integer(scalar.value) || scalar.value < 0 || scalar.value > most)
        return error_set(err, ERROR_REFUSED,
                         "%s: `%s` is %s, but must be a whole number up to %" PRIu64, key, text,
                         number_format(scalar.value).text, most);
    *count = (uint64_t)scalar.value;
    return true;
}

static void mark_read(const struct user_scope *scope, const char *text, bool *is_read) {
    if (text)
        scalar_check(text, scope->variables, scope->count, is_read, &(struct error){0});
}

static void mark_arguments(const struct user_scope *scope, const struct user_argument *arguments,
                           int count, bool *is_read) {
    for (int k = 0; k < count; k++) {
        mark_read(scope, arguments[k].text, is_read);
        mark_arguments(scope, arguments[k].members, arguments[k].member_count, is_read);
    }
}

/* The variables that reach the code, through its args or through its launch shape. */
static struct user_scope received_variables(const struct bench_case *c, struct arena *arena) {
    const struct user_kernel *kernel = c->kernel;
    struct user_scope scope = user_scope_create(c, &(struct device_facts){0}, arena);
    bool *is_read = arena_alloc(arena, scope.count, sizeof *is_read);
    for (int d = 0; d < 3; d++) {
        mark_read(&scope, kernel->block[d], is_read);
        mark_read(&scope, kernel->grid[d], is_read);
    }
    mark_read(&scope, kernel->shared_bytes, is_read);
    for (int k = 0; k < kernel->scratch_count; k++)
        mark_read(&scope, kernel->scratch[k].bytes, is_read);
    mark_arguments(&scope, kernel->arguments, kernel->argument_count, is_read);
    /* A macro's value may use the names before it. */
    for (int d = kernel->define_count; d-- > 0;) {
        const struct scalar_variable *macro =
            scalar_find(scope.variables, scope.count, plain(kernel->defines[d].name));
        if (macro && is_read[macro - scope.variables])
            mark_read(&scope, kernel->defines[d].value, is_read);
    }

    size_t kept = 0;
    for (size_t k = 0; k < scope.count; k++)
        if (is_read[k])
            scope.variables[kept++] = scope.variables[k];
    return (struct user_scope){scope.variables, kept};
}

void user_describe(const struct bench_case *c, const struct device_facts *facts,
                   struct subject_traits *traits) {
    (void)facts;
    struct arena arena = {0};
    struct user_scope received = received_variables(c, &arena);
    traits->requirements = c->kernel->requirements;
    traits->takes_negative_strides = true; /* An unsigned parameter skips the variant. */
    traits->receives_count = has(&received, plain("n"));
    traits->receives_seed = has(&received, plain("seed"));
    traits->receives_offset = has(&received, plain("offset"));
    for (int d = 0; d < c->shape.rank; d++)
        traits->receives_extent[d] = has(&received, element("shape", d));
    for (int t = 0; t < c->tensor_count; t++)
        for (int d = 0; d < MAX_RANK; d++)
            traits->receives_stride[t][d] =
                has(&received, element(strides_of(&c->tensors[t], &arena), d));
    arena_free(&arena);
}

bool user_receives_param(const struct bench_case *c, const char *name) {
    struct arena arena = {0};
    struct user_scope received = received_variables(c, &arena);
    bool found = has(&received, plain(name));
    arena_free(&arena);
    return found;
}

bool user_is_stream(const struct bench_case *c, const char *text) {
    if (!c->kernel->launcher || !text || strcmp(text, "stream") != 0 || case_tensor(c, text) >= 0 ||
        user_scratch_operand(c, text) >= 0)
        return false;
    struct arena arena = {0};
    struct user_scope scope = user_scope_create(c, &(struct device_facts){0}, &arena);
    bool is_variable = has(&scope, plain(text));
    arena_free(&arena);
    return !is_variable;
}

static bool any_is_stream(const struct bench_case *c, const struct user_argument *arguments,
                          int count) {
    for (int k = 0; k < count; k++)
        if (user_is_stream(c, arguments[k].text) ||
            any_is_stream(c, arguments[k].members, arguments[k].member_count))
            return true;
    return false;
}

bool user_takes_stream(const struct bench_case *c) {
    return any_is_stream(c, c->kernel->arguments, c->kernel->argument_count);
}
