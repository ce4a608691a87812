#include "fixture.h"
#include "sweep/special.h"
#include "sweep/variants.h"

#include <math.h>

#define FLAT_ARGS "'args': ['x', 'y', 'out', 'n']"

struct swept {
    const struct variant *variant;
    struct bench_case c;
};

static void assert_same_case(const struct bench_case *a, const struct bench_case *b) {
    assert_true(shapes_equal(&a->shape, &b->shape));
    for (int k = 0; k < a->param_count; k++)
        assert_true(a->params[k].value == b->params[k].value);
    for (int t = 0; t < a->tensor_count; t++) {
        const struct layout *first = &a->tensors[t].layout, *second = &b->tensors[t].layout;
        assert_true(shapes_equal(&first->shape, &second->shape));
        assert_int_equal(first->offset, second->offset);
        assert_memory_equal(first->strides, second->strides,
                            (size_t)first->shape.rank * sizeof(int64_t));
    }
}

/* Every variant and its case, up to one whose `variant` is NULL. Each must be valid, and its
 * reproducer must describe the same case. */
static const struct swept *sweep(const char *config, bool large) {
    struct constraints constraints = constraints_of(parse(config), &test_facts);
    struct boundaries boundaries = {256, 1024, test_facts.resident_threads, true,
                                    large ? SWEEP_LARGE : SWEEP_USUAL};
    struct variant_list list = variants_of(&constraints, &boundaries);
    struct swept *all = arena_alloc(&parsed.arena, list.count + 1, sizeof *all);
    struct variant *variants = arena_alloc(&parsed.arena, list.count, sizeof *variants);
    memcpy(variants, list.variants, list.count * sizeof *variants);
    arena_free(&list.arena);
    for (size_t k = 0; k < list.count; k++) {
        const struct variant *variant = &variants[k];
        struct error err;
        all[k] = (struct swept){variant, variant_case(&constraints, variant, &parsed.arena)};
        /* A maximum of no elements is refused, and the sweep skips it. */
        if (!config_recheck(&all[k].c, &err) && all[k].c.count == 0)
            continue;
        assert_true(config_recheck(&all[k].c, &err));
        /* Listing a reduction's longer rows would take most of this test's time. */
        if (program_has_stages(all[k].c.program) &&
            variant_footprint(&constraints, variant) > 4096 && !variant->is_large)
            continue;
        assert_same_case(&all[k].c,
                         parse(variant_reproducer(&constraints, variant, &parsed.arena).config));
    }
    assert_true(list.count > 0);
    return all;
}

static bool has_count(const struct swept *all, uint64_t count) {
    while (all->variant && all->c.count != count)
        all++;
    return all->variant != NULL;
}

static void every_variant_is_a_valid_case(void **state) {
    (void)state;
    static const char *const configs[] = {
        "{'op': 'add', 'shape': []}",
        "{'op': 'add', 'size': 0}",
        "{'op': 'div', 'dtype': 'i8', 'size': 1}",
        "{'op': 'add', 'shape': [8, 16], 'inputs': {'y': {'shape': [16]}}}",
        "{'op': 'add', 'shape': [8, 16], 'inputs': {'y': {'shape': []}}}",
        ("{'op': 'add', 'shape': [8, 1, 16], 'inputs': {'x': {'order': 'f'}, 'y': {'shape': [8, 1, "
         "1]}}}"),
        "{'op': 'copy', 'shape': [2, 3, 4, 5], 'out': {'order': [0, 2, 3, 1], 'dtype': 'bf16'}}",
        ("{'op': 'copy', 'shape': [4, 5], 'inputs': {'x': {'strides': [0, -2]}}, 'out': "
         "{'strides': "
         "[7, 1]}}"),
        "{'op': 'add', 'size': 64, 'out': {'alias': 'x'}}",
        ("{'op': 'add', 'shape': [4, 5], 'inputs': {'x': {'order': 'f', 'offset': 1}}, 'out': "
         "{'alias': 'x'}}"),
        ("{'expr': 'silu(x) * y', 'shape': [8, 16], 'inputs': {'x': {'strides': ['2 * shape[1]', "
         "1]}, "
         "'y': {'alias': 'x', 'offset': 'shape[1]'}}}"),
        "{'expr': 'm = b * m + g; w = w - m', 'params': {'b': 0.9}, 'size': 64}",
        "{'expr': 's = x + 1; out = s * 2', 'outputs': {'s': {}}, 'size': 64}",
        "{'op': 'add', 'size': 3, 'inputs': {'x': {'values': [1, 2, 3]}, 'y': {'fill': 2}}}",
        "{'op': 'dropout', 'size': 64, 'params': {'mask_format': 'bits', 'keep': 0.8}}",
        "{'op': 'masked_scale', 'size': 64, 'params': {'mask_format': 'bits', 'scale': 2}}",
        "{'op': 'masked_scale', 'size': 64, 'params': {'scale': 2}}",
        "{'op': 'bernoulli', 'size': 64, 'inputs': {'p': {}}}",
        "{'op': 'binomial', 'size': 64}",
        "{'op': 'randint', 'size': 64, 'dtype': 'i8', 'params': {'low': -5, 'high': 5}}",
        "{'op': 'randperm', 'size': 64}",
        "{'op': 'sum', 'size': 64}",
        ("{'expr': 's = pow2_floor(amax(abs(x), block=32)); q = x / s', 'shape': [4, 64], "
         "'outputs': {'s': {'dtype': 'f8e8m0', 'order': 'swizzle128x4'}, 'q': {'dtype': "
         "'f4e2m1'}}, " KERNEL(
             "'args': ['shape[0]', 'shape[1]', 'q.stride[0]', 'q.stride[1]']") "}"),
        ("{'expr': 'q * s', 'shape': [4, 64], 'inputs': {'s': {'dtype': 'f8e8m0', 'block': 32}, "
         "'q': {'dtype': 'i4'}}}"),
        ("{'expr': 'd * q', 'shape': [4, 32], 'inputs': {'d': {'dtype': 'f16', 'shape': [4, 1], "
         "'strides': [17, 1]}, 'q': {'dtype': 'i8', 'alias': 'd', 'offset': 2, 'strides': [34, "
         "1]}}}"),
        "{'op': 'layernorm', 'shape': [2, 4, 64]}",
        "{'expr': 'r = mean(x); x - r', 'shape': [4, 64], 'outputs': {'r': {'shape': [4]}}}",
        "{'expr': 'sum(x, axis=[0, 2])', 'shape': [4, 3, 8]}",
        "{'expr': 'sum(x)', 'shape': [4, 8], 'out': {'shape': [4, 8]}}",
        ("{'expr': 's = amax(x, block=b); x / s', 'shape': [4, 64], 'params': {'b': 16}, "
         "'outputs': "
         "{'s': {}}}"),
        "{'expr': 'x * s', 'shape': [8, 64], 'inputs': {'s': {'block': [4, 16]}}}",
        ("{'expr': 't[ids, index[1]]', 'shape': [4, 8], 'inputs': {'t': {'shape': [100, 8]}, "
         "'ids': "
         "{'dtype': 'i16', 'shape': [4, 1]}}}"),
        ("{'expr': 't[ids, index[1]] = k', 'shape': [4, 8], 'inputs': {'t': {'shape': [100, 8]}, "
         "'ids': {'dtype': 'i32', 'shape': [4, 1], 'range': [-1, 100]}}}"),
    };
    for (size_t k = 0; k < COUNT_OF(configs); k++) {
        sweep(configs[k], true);
        free_cases(NULL);
    }
}

static void sizes_reach_each_boundary(void **state) {
    (void)state;
    static const uint64_t counts[] = {255, 256, 257, 1023, 1025, 270335, 270337, (1 << 20) + 1};
    static const uint64_t large[] = {(1ULL << 30) + 1, (1ULL << 31) - 2, (1ULL << 32) + 1};
    const struct swept *usual = sweep("{'op': 'add', 'size': 5000}", false);
    const struct swept *all = sweep("{'op': 'add', 'size': 5000}", true);
    for (uint64_t count = 0; count <= 33; count++)
        assert_true(has_count(usual, count));
    for (size_t k = 0; k < COUNT_OF(counts); k++)
        assert_true(has_count(usual, counts[k]));
    for (size_t k = 0; k < COUNT_OF(large); k++)
        assert_true(has_count(all, large[k]) && !has_count(usual, large[k]));
}

static void each_pointer_is_misaligned_alone(void **state) {
    (void)state;
    bool seen[1 << 3] = {false};
    for (const struct swept *s = sweep("{'op': 'add', 'size': 64, " KERNEL(FLAT_ARGS) "}", false);
         s->variant; s++) {
        unsigned moved = 0;
        for (int t = 0; t < 3; t++) {
            moved |= (unsigned)(s->c.tensors[t].layout.offset % 2) << t;
            assert_true(s->c.count == 0 || layout_is_contiguous(&s->c.tensors[t].layout));
        }
        seen[moved] = true;
    }
    assert_true(seen[1] && seen[2] && seen[4] && seen[7]);
}

static void only_strides_that_a_kernel_is_told_change(void **state) {
    (void)state;
    const char *config = "{'op': 'add', 'shape': [8, 16], " KERNEL(
        "'args': ['x', 'y', 'out', 'x.stride[0]', 'x.stride[1]', 'y.stride[0]']") "}";
    bool x_transposed = false, y_padded = false;
    for (const struct swept *s = sweep(config, false); s->variant; s++) {
        const struct layout *x = &s->c.tensors[0].layout, *y = &s->c.tensors[1].layout;
        if (s->c.count == 0)
            continue;
        x_transposed |= x->strides[1] > x->strides[0];
        y_padded |= y->strides[0] > y->shape.extents[1];
        assert_int_equal(y->strides[1], 1);
        assert_true(layout_is_contiguous(&s->c.tensors[2].layout));
    }
    assert_true(x_transposed && y_padded);
}

static void layouts_come_in_pairs_and_broadcast_over_every_subset(void **state) {
    (void)state;
    const char *config = "{'op': 'copy', 'shape': [4, 8, 16], " KERNEL(
        "'args': ['n', 'shape[1]', 'shape[2]', 'x.stride[0]', 'x.stride[1]', 'x.stride[2]', "
        "'out.stride[0]', 'out.stride[1]', 'out.stride[2]']") "}";
    bool broadcasts[1 << 3] = {false}, both_transposed = false;
    for (const struct swept *s = sweep(config, false); s->variant; s++) {
        const struct layout *x = &s->c.tensors[0].layout, *out = &s->c.tensors[1].layout;
        unsigned mask = 0;
        for (int d = 0; d < 3; d++)
            mask |= (unsigned)(x->shape.extents[d] != s->c.shape.extents[d]) << d;
        broadcasts[mask] = true;
        both_transposed |= x->strides[0] < x->strides[2] && out->strides[0] < out->strides[2];
    }
    assert_true(both_transposed);
    assert_null(memchr(broadcasts, false, sizeof broadcasts));
}

static void rows_get_every_kind_and_start_past_32_bits(void **state) {
    (void)state;
    const char *config =
        "{'op': 'softmax', 'shape': [8, 4096], " KERNEL("'args': ['shape[0]', 'shape[1]']") "}";
    unsigned kinds = 0;
    uint64_t last_start = 0;
    bool has_many_rows = false;
    for (const struct swept *s = sweep(config, true); s->variant; s++) {
        kinds |= s->c.shape.extents[1] == 50257 ? s->c.rows.kinds : 0;
        has_many_rows |= !s->variant->is_large && s->c.shape.extents[0] > 65536;
        if (s->c.count > 0 && s->c.count - (uint64_t)s->c.shape.extents[1] > last_start)
            last_start = s->c.count - (uint64_t)s->c.shape.extents[1];
    }
    assert_int_equal(kinds, (2U << ROW_NAN) - 1);
    assert_true(has_many_rows && last_start > UINT32_MAX);
}

static void a_table_grows_unless_its_size_is_spelt_out(void **state) {
    (void)state;
#define GATHER(args)                                                                               \
    "{'expr': 't[ids, index[1]]', 'shape': [4, 64], 'inputs': {'t': {'shape': [100, 64]}, 'ids': " \
    "{'dtype': 'i32', 'shape': [4, 1]}}, " KERNEL("'args': " args) "}"
    bool is_past_32_bits = false;
    for (const struct swept *s = sweep(GATHER("['shape[0]']"), true); s->variant; s++)
        is_past_32_bits |=
            shape_count(&s->c.tensors[case_tensor(&s->c, "t")].layout.shape) > UINT64_C(1) << 32;
    assert_true(is_past_32_bits);
    for (const struct swept *s = sweep(GATHER("['shape[0]', 100]"), true); s->variant; s++)
        assert_int_equal(s->c.tensors[case_tensor(&s->c, "t")].layout.shape.extents[0], 100);
}

static bool tries_param(const char *config, number value) {
    const struct swept *s = sweep(config, false);
    while (s->variant && s->c.params[0].value != value)
        s++;
    return s->variant != NULL;
}

#define WITH_PARAM(formula, members)                                                               \
    "{'expr': '" formula "', 'size': 64, 'params': {'a': 0.25}, " KERNEL(members) "}"

static void params_move_where_the_code_receives_them_and_the_formula_stays_finite(void **state) {
    (void)state;
    const char *scale = WITH_PARAM("a * x", "'args': ['a']");
    assert_true(tries_param(scale, 0) && tries_param(scale, 1) && tries_param(scale, 0.1875));
    assert_false(tries_param(WITH_PARAM("a * x", "'args': ['n']"), 1));
    assert_false(tries_param(WITH_PARAM("a * tanh(x / a)", "'args': ['a']"), 0));
    assert_false(tries_param(WITH_PARAM("x / (1 - a)", "'args': ['a']"), 1));
    assert_false(tries_param(WITH_PARAM("x + log(a)", "'args': ['a']"), 0));
    const char *ranged =
        WITH_PARAM("a * x", "'args': ['a'], 'requires': {'params': {'a': [0.125, 0.5]}}");
    assert_true(tries_param(ranged, 0.125) && tries_param(ranged, 0.5));
    assert_false(tries_param(ranged, 0) || tries_param(ranged, 1));
}

static void halves_of_rows_stay_side_by_side(void **state) {
    (void)state;
    const char *config =
        "{'op': 'mul', 'shape': [8, 16], 'inputs': {'x': {'strides': [32, 1]}, "
        "'y': {'alias': 'x', 'offset': 16}}, " KERNEL("'args': ['x', 'out', 'shape[1]']") "}";
    for (const struct swept *s = sweep(config, false); s->variant; s++) {
        const struct layout *x = &s->c.tensors[0].layout, *y = &s->c.tensors[1].layout;
        if (s->c.count == 0)
            continue;
        assert_int_equal(y->offset - x->offset, s->c.shape.extents[1]);
        assert_true(s->c.shape.extents[0] == 1 || x->strides[0] == 2 * s->c.shape.extents[1]);
    }
}

static void an_extent_that_a_kernel_is_not_told_stays(void **state) {
    (void)state;
    const char *config =
        "{'op': 'add', 'shape': [4, 8, 4096], 'inputs': {'y': {'shape': [4096]}}, " KERNEL(
            "'args': ['x', 'y', 'out', 'n', 'shape[-2]']") "}";
    const struct swept *all = sweep(config, true);
    for (const struct swept *s = all; s->variant; s++) {
        assert_int_equal(s->c.shape.extents[2], 4096);
        assert_true(s->variant->is_large || s->c.count < 1 << 25);
    }
    assert_true(has_count(all, 3 * 5 * 4096));
}

static void a_kernel_of_one_size_still_meets_the_other_variants(void **state) {
    (void)state;
    const char *config = "{'op': 'add', 'size': 200000, " KERNEL(
        "'args': ['x', 'y', 'out'], 'requires': {'min_size': 200000, 'max_size': 200000}") "}";
    bool is_moved = false, has_values = false;
    for (const struct swept *s = sweep(config, false); s->variant; s++) {
        assert_int_equal(s->c.count, 200000);
        is_moved |= s->c.tensors[0].layout.offset == 1;
        has_values |= s->c.tensors[0].data.kind == DATA_GENERATED;
    }
    assert_true(is_moved && has_values);
}

static bool is_not_finite(number value) {
    return !isfinite(value);
}

static void requirements_are_kept(void **state) {
    (void)state;
    const char *config = "{'op': 'add', 'size': 960, " KERNEL(
        FLAT_ARGS ", 'requires': {'align': 32, 'multiple_of': 12, 'min_size': 100, "
                  "'max_size': 50000, 'finite': true}") "}";
    const struct swept *all = sweep(config, true);
    assert_true(has_count(all, 108) && has_count(all, 49992));
    for (const struct swept *s = all; s->variant; s++) {
        assert_int_equal(s->c.count % 12, 0);
        assert_in_range(s->c.count, 100, 50000);
        for (int t = 0; t < 3; t++) {
            const struct tensor *tensor = &s->c.tensors[t];
            assert_int_equal(tensor->layout.offset % 8, 0);
            assert_false(holds(tensor, is_not_finite));
        }
    }
}

static struct special_values special_values_of(const char *config, int tensor) {
    struct constraints constraints = constraints_of(parse(config), &test_facts);
    return special_values_for(&constraints, tensor);
}

static int position_in(const struct special_values *special, const struct data_source *data,
                       uint64_t element) {
    int position = 0;
    while (special->bits[position] != data->generate(data->context, element))
        position++;
    return position;
}

static void any_two_inputs_meet_in_all_pairs(void **state) {
    (void)state;
    const char *config = "{'expr': 'x * y + z', 'size': 8}";
    const struct swept *s = sweep(config, false);
    while (s->variant->values != VALUES_SPECIAL)
        s++;
    struct special_values special = special_values_of(config, 0);
    for (int a = 0; a < 3; a++) {
        bool met[SPECIAL_PERIOD][SPECIAL_PERIOD] = {{false}};
        int pairs = 0;
        for (uint64_t k = 0; k < s->c.count; k++) {
            bool *pair = &met[position_in(&special, &s->c.tensors[a].data, k)]
                             [position_in(&special, &s->c.tensors[(a + 1) % 3].data, k)];
            pairs += !*pair;
            *pair = true;
        }
        assert_true(special.count > 30);
        assert_int_equal(pairs, special.count * special.count);
    }
}

static bool offers(const char *config, int tensor, number value) {
    struct special_values special = special_values_of(config, tensor);
    for (int k = 0; k < special.count; k++)
        if (special.bits[k] == dtype_encode(special.dtype, value))
            return true;
    return false;
}

static void limits_on_extents_are_kept_and_reached(void **state) {
    (void)state;
    const char *config = "{'op': 'add', 'shape': [8, 16], " KERNEL(
        "'args': ['shape[0]', 'shape[1]'], "
        "'requires': {'min_shape': [null, 8], 'max_shape': [65535, 30], 'multiple_of': 4}") "}";
    bool is_tallest = false, is_widest = false;
    for (const struct swept *s = sweep(config, true); s->variant; s++) {
        const int64_t *extents = s->c.shape.extents;
        assert_true(extents[0] <= 65535 && extents[1] >= 8 && extents[1] <= 28);
        assert_true(extents[1] % 4 == 0 || s->c.count == 0);
        is_tallest |= extents[0] == 65535;
        is_widest |= extents[1] == 28;
    }
    assert_true(is_tallest && is_widest);
}

static void special_values_stay_in_their_domain(void **state) {
    (void)state;
    const char *integers = "{'op': 'div', 'dtype': 'i32', 'size': 8}";
    const char *ranged = "{'op': 'add', 'size': 8, 'inputs': {'x': {'range': [0, 2]}}}";
    assert_true(offers(integers, 0, 0) && offers(integers, 0, INT32_MIN) &&
                offers(integers, 1, -1));
    assert_false(offers(integers, 1, 0));
    assert_true(offers("{'op': 'div', 'size': 8}", 1, 0));
    assert_true(offers(ranged, 0, 0x1p-149) && offers(ranged, 1, NAN));
    assert_false(offers(ranged, 0, 2) || offers(ranged, 0, NAN));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE_TEST(every_variant_is_a_valid_case),
        CASE_TEST(sizes_reach_each_boundary),
        CASE_TEST(each_pointer_is_misaligned_alone),
        CASE_TEST(only_strides_that_a_kernel_is_told_change),
        CASE_TEST(layouts_come_in_pairs_and_broadcast_over_every_subset),
        CASE_TEST(params_move_where_the_code_receives_them_and_the_formula_stays_finite),
        CASE_TEST(rows_get_every_kind_and_start_past_32_bits),
        CASE_TEST(a_table_grows_unless_its_size_is_spelt_out),
        CASE_TEST(halves_of_rows_stay_side_by_side),
        CASE_TEST(an_extent_that_a_kernel_is_not_told_stays),
        CASE_TEST(a_kernel_of_one_size_still_meets_the_other_variants),
        CASE_TEST(requirements_are_kept),
        CASE_TEST(limits_on_extents_are_kept_and_reached),
        CASE_TEST(any_two_inputs_meet_in_all_pairs),
        CASE_TEST(special_values_stay_in_their_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
