#include "../unit.h"

#include "base/integer.h"
#include "tensor/layout.h"

static void broadcasts_by_numpys_rule(void **state) {
    (void)state;
    struct shape both = {3, {5, 1, 1}};
    assert_true(shape_broadcast(&both, &(struct shape){2, {0, 7}}, &both));
    assert_int_equal(both.rank, 3);
    assert_memory_equal(both.extents, ((int64_t[]){5, 0, 7}), 3 * sizeof(int64_t));
    assert_false(shape_broadcast(&both, &(struct shape){1, {2}}, &both));

    struct layout column = layout_contiguous(&(struct shape){2, {4, 1}});
    struct layout expanded = layout_expand(&column, &(struct shape){3, {2, 4, 3}});
    assert_memory_equal(expanded.strides, ((int64_t[]){0, 1, 0}), 3 * sizeof(int64_t));
}

static void huge_sizes_saturate(void **state) {
    (void)state;
    struct layout huge = layout_contiguous(&(struct shape){3, {1L << 40, 1L << 40, 1L << 40}});
    assert_int_equal(shape_count(&huge.shape), UINT64_MAX);
    assert_int_equal(layout_span(&huge), UINT64_MAX);
    huge.shape.extents[2] = 0;
    assert_int_equal(shape_count(&huge.shape), 0);
    assert_int_equal(layout_span(&huge), 0);
}

static uint64_t draw(uint64_t below) {
    static uint64_t counter;
    return mix64(++counter) % below;
}

static struct layout random_layout(void) {
    struct layout layout = {.shape.rank = (int)draw(5), .offset = (int64_t)draw(4)};
    uint64_t strides = 2 + draw(60);
    for (int d = 0; d < layout.shape.rank; d++) {
        layout.shape.extents[d] = draw(40) ? 1 + (int64_t)draw(6) : 0;
        layout.strides[d] = (int64_t)draw(strides) * (draw(4) ? 1 : -1);
    }
    return layout;
}

static void check_by_enumeration(const struct layout *layout) {
    bool seen[2048] = {0}, in_order = true;
    uint64_t count = shape_count(&layout->shape), distinct = 0, lowest = UINT64_MAX, span = 0;
    for (uint64_t index = 0; index < count; index++) {
        int64_t coordinates[MAX_RANK], at = layout_origin(layout) - layout->offset;
        shape_unravel(&layout->shape, index, coordinates);
        for (int d = 0; d < layout->shape.rank; d++)
            at += coordinates[d] * layout->strides[d];
        assert_in_range(at, 0, sizeof seen - 1);
        distinct += !seen[at];
        seen[at] = true;
        in_order &= (uint64_t)at == index;
        lowest = min_u64(lowest, (uint64_t)at);
        span = max_u64(span, (uint64_t)at + 1);
    }
    assert_true(count == 0 || lowest == 0);
    assert_int_equal(layout_span(layout), span);
    assert_int_equal(layout_distinct(layout), distinct);
    assert_int_equal(layout_overlaps_itself(layout), distinct < count);
    assert_int_equal(layout_is_contiguous(layout), in_order);
    assert_int_equal(layout_is_dense(layout), distinct == count && span == count);
}

static void random_layouts_agree_with_enumeration(void **state) {
    (void)state;
    for (int trial = 0; trial < 50000; trial++) {
        struct layout layout = random_layout();
        check_by_enumeration(&layout);
    }
}

static void large_layouts_are_exact(void **state) {
    (void)state;
    struct layout interleaved = {{2, {2, 1L << 33}}, {3, 2}, 0};
    assert_false(layout_overlaps_itself(&interleaved));
    struct layout skewed = {{2, {100000, 100001}}, {100001, 100000}, 0};
    assert_false(layout_overlaps_itself(&skewed));
    skewed.shape = (struct shape){2, {100001, 100002}};
    assert_true(layout_overlaps_itself(&skewed));

    struct layout windows = {{4, {49998, 49998, 3, 3}}, {50001, 1, 50001, 1}, 0};
    assert_int_equal(layout_distinct(&windows), UINT64_C(50000) * 50000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broadcasts_by_numpys_rule),
        cmocka_unit_test(huge_sizes_saturate),
        cmocka_unit_test(random_layouts_agree_with_enumeration),
        cmocka_unit_test(large_layouts_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
