/* Reductions and subscripts: the shapes and data that follow from a formula, and what is refused.
 */
#include "fixture.h"

#include "tensor/data.h"

#define IN_4X10(expr, rest) "{'name': 'f', 'shape': [4, 10], 'expr': '" expr "'" rest "}"
#define IDS "'ids': {'dtype': 'i32', 'shape': [4, 1]}"

static void an_output_has_an_element_for_each_group(void **state) {
    (void)state;
    static const struct {
        const char *config;
        int64_t rows, columns;
    } examples[] = {
        {IN_4X10("sum(x)", ""), 4, 1},
        {IN_4X10("sqrt(mean(x * x, axis=0)) + 1", ""), 1, 10},
        {IN_4X10("amin(x, axis=[-1, -2])", ""), 1, 1},
        {IN_4X10("amax(x, block=4)", ""), 4, 3},
        {IN_4X10("amax(x, block=[3, B])", ", 'params': {'B': 5}"), 2, 2},
        {IN_4X10("amax(x, block=4) / amax(x, axis=all)", ""), 4, 3},
        {IN_4X10("sum(x) * b", ", 'inputs': {'b': {'shape': [4, 1]}}"), 4, 1},
        {IN_4X10("sum(x) * w", ", 'inputs': {'w': {'shape': [10]}}"), 4, 10},
        {IN_4X10("sum(x) + index[0]", ""), 4, 1},
        {IN_4X10("sum(x) + i", ""), 4, 10},
        {IN_4X10("softmax(x)", ""), 4, 10},
        {IN_4X10("logsumexp(x) - x[index[0], ids]", ", 'inputs': {" IDS "}"), 4, 1},
        {IN_4X10("sum(x)", ", 'out': {'shape': [4, 10]}"), 4, 10},
        {IN_4X10("sum(x)", ", 'out': {'shape': [4]}"), 4, 1},
        {IN_4X10("sum(x)", ", 'out': {'block': 5}"), 4, 2},
        {"{'op': 'sum', 'shape': [4, 0]}", 1, 1},
    };
    for (size_t k = 0; k < COUNT_OF(examples); k++) {
        struct case_list list = load(examples[k].config);
        const struct shape *shape =
            &list.cases->tensors[case_tensor(list.cases, "out")].layout.shape;
        if (!shapes_equal(shape, &(struct shape){2, {examples[k].rows, examples[k].columns}}))
            fail_msg("%s", examples[k].config);
        case_list_free(&list);
    }
}

static void ids_show_what_the_formula_does_not_imply(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': 'layernorm', 'shape': [4, 10]}", "layernorm/f32/4x10/tuned"},
        {IN_4X10("sum(x)", ", 'out': {'shape': [4, 1]}"), "f/f32/4x10/tuned"},
        {IN_4X10("sum(x)", ", 'out': {'shape': [4]}"), "f/f32/4x10/out.shape=4/tuned"},
        {IN_4X10("q * s", ", 'inputs': {'s': {'block': [2, 4]}}"), "f/f32/4x10/s.block=2x4/tuned"},
        {IN_4X10("t[0, index[1]]", ", 'inputs': {'t': {'shape': [1, '2 * shape[1]']}}"),
         "f/f32/4x10/t.shape=1x20/tuned"},
        {IN_4X10("sum + mean * amax - axis / block + sum(all, axis=all)", ""), "f/f32/4x10/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void bad_groups_and_subscripts_are_refused(void **state) {
    (void)state;
    static const struct example examples[] = {
        {IN_4X10("sum(x, axis=2)", ""), "expr: sum has no axis 2"},
        {IN_4X10("sum(x, axis=[1, -1])", ""), "expr: sum names axis 1 twice"},
        {"{'op': 'uniform', 'shape': [4, 10], 'out': {'block': 2}}",
         "out.block: uniform takes no blocks"},
        {IN_4X10("sum(x, block=0)", ""), "expr: the block of sum must be from 1"},
        {IN_4X10("sum(x, block=2.5)", ""), "expr: the block of sum must be a whole number"},
        {IN_4X10("sum(x, block=y)", ""), "expr: the block of sum must be a whole number"},
        {IN_4X10("sum(x, block=[2, 2, 2])", ""), "expr: the block of sum has 3 dimensions"},
        {IN_4X10("sum(x, dim=1)", ""), "expr: unknown option `dim`"},
        {IN_4X10("sum(x, axis=0, block=2)", ""), "expr: sum takes one of axis and block"},
        {IN_4X10("exp(x, axis=0)", ""), "expr: exp takes no axis or block"},
        {"{'expr': 'amax(x)', 'shape': [4, 0]}", "expr: axis 1 is empty"},
        {IN_4X10("sum(x)", ", 'out': {'shape': [10]}"),
         "out.shape: out is written, so its shape must be 4x1, not 10"},
        {IN_4X10("q * s", ", 'inputs': {'s': {'block': 4, 'shape': [4, 2]}}"),
         "inputs.s.shape: the shape 4x2 does not broadcast to the case`s blocks, 4x3"},
        {IN_4X10("x", ", 'inputs': {'x': {'zeroed': true}}"), "inputs.x.zeroed: x is only read"},
        {IN_4X10("x[i]", ""), "expr: `x` has 2 dimensions, so it takes 2 subscripts, not 1"},
        {IN_4X10("x[0, y]", ""), "expr: `x` needs integers as subscripts"},
        {IN_4X10("x[0][1]", ""), "expr: write all subscripts in one list"},
        {IN_4X10("y = x + 1; y[0, 0]", ""), "expr: `y` has been assigned"},
        {IN_4X10("x[0, 0] = 1; x", ""), "expr: `x` was assigned through subscripts"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

/* How many different values that are not negative the input `ids` gets, and their greatest. */
static int count_distinct(const char *config, enum subscript_draw draw, int32_t *greatest) {
    enum { MOST = 4096 };
    struct case_list list = load(config);
    struct tensor ids = list.cases->tensors[case_tensor(list.cases, "ids")];
    ids.data.draw = draw;
    struct data_reader *reader = data_open(&ids, 0, &(struct error){0});
    int32_t values[MOST];
    bool is_seen[MOST] = {false};
    size_t count = shape_count(&ids.layout.shape);
    data_read(reader, 0, count, values);
    int distinct = 0;
    *greatest = -1;
    for (size_t k = 0; k < count; k++) {
        assert_in_range(values[k] + 1, 0, MOST);
        distinct += values[k] >= 0 && !is_seen[values[k]];
        is_seen[values[k] < 0 ? MOST - 1 : values[k]] = true;
        *greatest = values[k] > *greatest ? values[k] : *greatest;
    }
    data_close(reader);
    case_list_free(&list);
    return distinct;
}

static void drawn_subscripts_fit_and_do_not_collide_under_assignment(void **state) {
    (void)state;
#define WITH_IDS(expr, range)                                                                      \
    "{'expr': '" expr "', 'size': 1000, 'inputs': {'t': {'shape': [1000]}, 'ids': {'dtype': "      \
    "'i32'" range "}}}"
    int32_t greatest;
    assert_int_equal(count_distinct(WITH_IDS("t[ids] = x", ""), DRAW_EVENLY, &greatest), 1000);
    assert_int_equal(greatest, 999);
    assert_in_range(count_distinct(WITH_IDS("t[ids] += x", ""), DRAW_EVENLY, &greatest), 500, 750);
    assert_in_range(greatest, 900, 999);
    assert_int_equal(
        count_distinct(WITH_IDS("t[ids] = x", ", 'range': [-1, 600]"), DRAW_EVENLY, &greatest),
        600);
    assert_in_range(count_distinct(WITH_IDS("t[ids]", ""), DRAW_REPEATS, &greatest), 1, 3);
    count_distinct(WITH_IDS("t[ids]", ""), DRAW_ENDS, &greatest);
    assert_int_equal(greatest, 999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_has_an_element_for_each_group),
        cmocka_unit_test(ids_show_what_the_formula_does_not_imply),
        cmocka_unit_test(bad_groups_and_subscripts_are_refused),
        cmocka_unit_test(drawn_subscripts_fit_and_do_not_collide_under_assignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
