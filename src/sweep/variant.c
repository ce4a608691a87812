#include "sweep/variant.h"

#include "base/integer.h"

#include "ops/subscripts.h"
#include "sweep/patterns.h"
#include "sweep/values.h"

#include <string.h>

struct variant variant_of_case(const struct bench_case *c) {
    struct variant variant = {.shape = c->shape};
    for (int t = 0; t < c->tensor_count; t++)
        variant.tensors[t].offset = tensor_shares_rows(c, t) ? 0 : c->tensors[t].layout.offset;
    return variant;
}

/* With a least of 100, extents 1, 2 and 3 become 100, 101 and 102, and so stay different. */
static int64_t fit(int64_t extent, uint64_t least, uint64_t most, uint64_t multiple) {
    uint64_t fitted = (uint64_t)extent < least ? least + (uint64_t)extent - 1 : (uint64_t)extent;
    return (int64_t)min_u64(round_up(fitted, multiple), most / multiple * multiple);
}

static uint64_t or_unlimited(uint64_t most) {
    return most ? most : INT64_MAX;
}

static bool meets_limits(const struct requirements *needs, const struct shape *shape) {
    for (int d = 0; d < shape->rank; d++)
        if ((uint64_t)shape->extents[d] < needs->min_shape[d] ||
            (uint64_t)shape->extents[d] > or_unlimited(needs->max_shape[d]))
            return false;
    return shape_count(shape) >= needs->min_size &&
           shape_count(shape) <= or_unlimited(needs->max_size);
}

static bool undo_in_tensor(struct variant *variant, enum variant_change change, int t) {
    struct view_choice *view = &variant->tensors[t].view;
    bool had = false;
    if (change == CHANGE_DIRECTION) {
        had = view->reversed;
        view->reversed = 0;
    } else if (change == CHANGE_LAYOUT) {
        had = view->arrangement > ARRANGE_CONTIGUOUS || view->broadcast;
        *view = had ? (struct view_choice){.reversed = view->reversed} : *view;
    } else {
        had = variant->tensors[t].offset != 0;
        variant->tensors[t].offset = 0;
    }
    return had;
}

bool variant_undo(struct variant *variant, enum variant_change change, int tensor) {
    bool had = false;
    if (change == CHANGE_MODE) {
        had = variant->mode != MODE_PLAIN;
        variant->mode = MODE_PLAIN;
    } else if (change == CHANGE_PARAMS) {
        had = variant->param_count > 0;
        variant->param_count = 0;
    } else if (change == CHANGE_VALUES) {
        had = variant->values != VALUES_AS_GIVEN || variant->rows.kinds || variant->draw;
        variant->values = VALUES_AS_GIVEN;
        variant->rows = (struct row_mix){0};
        variant->draw = DRAW_EVENLY;
        variant->round = variant->more_rounds = 0;
    } else {
        for (int t = 0; t < MAX_TENSORS; t++)
            had |= (t == tensor || tensor == ALL_TENSORS) && undo_in_tensor(variant, change, t);
    }
    return had;
}

bool variant_has(const struct variant *variant, enum variant_change change, int tensor) {
    struct variant copy = *variant;
    return variant_undo(&copy, change, tensor);
}

bool variant_has_extreme_values(const struct variant *variant) {
    return variant->values != VALUES_AS_GIVEN || variant->rows.kinds >= 1U << ROW_HUGE;
}

/* Each extent's expression must give a count, and a scatter needs a row for each subscript. */
static bool fits_tensors(const struct constraints *constraints, const struct variant *variant) {
    for (int t = 0; t < constraints->c->tensor_count && constraints->subscripts; t++) {
        const struct data_source *data = &constraints->c->tensors[t].data;
        struct shape shape;
        if (!variant_tensor_shape(constraints, variant, t, &shape))
            return false;
        uint64_t distinct = 1;
        for (int d = 0; d < shape.rank; d++)
            distinct *= data->distinct_along >> d & 1 ? (uint64_t)shape.extents[d] : 1;
        bool is_resized = tensor_picks_rows(constraints, t) && variant->table_rows;
        if (data->distinct_along && data->kind == DATA_RANGE &&
            distinct > (is_resized ? variant->table_rows : data->high))
            return false;
    }
    return true;
}

bool variant_conform(const struct constraints *constraints, struct variant *variant) {
    const struct requirements *needs = &constraints->requirements;
    if ((needs->contiguous && variant_has(variant, CHANGE_LAYOUT, ALL_TENSORS)) ||
        ((needs->contiguous || needs->positive_strides) &&
         variant_has(variant, CHANGE_DIRECTION, ALL_TENSORS)))
        return false;
    struct shape *shape = &variant->shape;
    if (shape->rank == 0 || shape_count(shape) == 0)
        return meets_limits(needs, shape);
    int inner = inner_dimension(constraints, shape);
    /* First each extent's own limits, and then, from the outermost in, those of the size. */
    for (int pass = 0; pass < 2; pass++)
        for (int d = 0; d < shape->rank && shape_count(shape) > 0; d++) {
            uint64_t others = shape_count(shape) / (uint64_t)shape->extents[d];
            uint64_t multiple = d == inner ? max_u64(needs->multiple_of, 1) : 1;
            uint64_t least = needs->min_shape[d], most = or_unlimited(needs->max_shape[d]);
            if (pass == 1) {
                most = min_u64(most, max_u64(or_unlimited(needs->max_size) / others,
                                             round_up(max_u64(least, 1), multiple)));
                least = max_u64(least, cdiv(needs->min_size, others));
            }
            if (dimension_may_vary(constraints, d) && (pass == 1 || d != constraints->varying[0]))
                shape->extents[d] = fit(shape->extents[d], least, most, multiple);
        }
    return shape_count(shape) > 0 && meets_limits(needs, shape) &&
           fits_tensors(constraints, variant);
}

static uint64_t hash_words(uint64_t hash, const int64_t *words, int count) {
    for (int k = 0; k < count; k++)
        hash = mix64(hash + GOLDEN_STEP) ^ (uint64_t)words[k];
    return mix64(hash + (uint64_t)count);
}

static unsigned allowed_kinds(const struct constraints *constraints, unsigned kinds) {
    const struct requirements *needs = &constraints->requirements;
    unsigned barred = (unsigned)(needs->finite || needs->no_nan) << ROW_NAN |
                      (unsigned)needs->finite << ROW_MASKED;
    return !kinds || kinds & ~barred ? kinds & ~barred : 1U << ROW_ORDINARY;
}

uint64_t variant_hash(const struct constraints *constraints, const struct variant *variant) {
    const int64_t choices[] = {
        allowed_kinds(constraints, variant->rows.kinds),
        variant->rows.grouping,
        variant->draw,
        variant->mode,
        variant->values,
        variant->input,
        (int64_t)variant->more_rounds,
        variant->values != VALUES_AS_GIVEN && constraints->requirements.finite,
        variant->values != VALUES_AS_GIVEN && constraints->requirements.no_nan};
    uint64_t hash = hash_words(0, choices, COUNT_OF(choices));
    for (int k = 0; k < variant->param_count; k++)
        hash = mix64(hash + dtype_encode(DTYPE_F64, variant->params[k].value) + 1) +
               (uint64_t)variant->params[k].index;
    for (int t = 0; t < constraints->c->tensor_count; t++) {
        struct layout layout = variant_layout(constraints, variant, t);
        hash = hash_words(hash + (uint64_t)layout.offset, layout.strides, layout.shape.rank);
        hash = hash_words(hash, layout.shape.extents, layout.shape.rank);
    }
    return hash;
}

/* Overlapping inputs share their elements, so only one of them gets values: the one whose data the
 * config gives, or else the first. */
static bool defers_to_another(const struct bench_case *c, const struct tensor *tensors, int t) {
    for (int other = 0; other < c->tensor_count; other++) {
        int lead =
            (c->tensors[other].data.kind != DATA_RANDOM) - (c->tensors[t].data.kind != DATA_RANDOM);
        if (tensors[other].is_input && (lead > 0 || (lead == 0 && other < t)) &&
            tensors_overlap(&tensors[other], &tensors[t]))
            return true;
    }
    return false;
}

bool tensor_shares_elements(const struct bench_case *c, int tensor) {
    for (int other = 0; other < c->tensor_count; other++)
        if (other != tensor && c->tensors[other].is_input &&
            tensors_overlap(&c->tensors[other], &c->tensors[tensor]))
            return true;
    return layout_overlaps_itself(&c->tensors[tensor].layout);
}

static void choose_data(const struct constraints *constraints, const struct variant *variant,
                        struct tensor *tensors, int t, struct arena *arena) {
    const struct bench_case *c = constraints->c;
    struct data_source *data = &tensors[t].data;
    if ((data->kind == DATA_FILE || data->kind == DATA_VALUES) &&
        (!shapes_equal(&tensors[t].layout.shape, &c->tensors[t].layout.shape) ||
         variant->tensors[tensors[t].owner].view.broadcast))
        *data = case_default_data(c, t);
    if (tensor_picks_rows(constraints, t) && variant->table_rows)
        data->high = variant->table_rows;
    if (constraints->subscripts >> t & 1)
        data->draw = variant->draw;
    if (variant->values != VALUES_AS_GIVEN && !tensors[t].packed_bits &&
        !defers_to_another(c, tensors, t))
        values_use(constraints, variant, t, shape_count(&tensors[t].layout.shape), data, arena);
}

static void *copy_array(struct arena *arena, const void *items, int count, size_t size) {
    return memcpy(arena_alloc(arena, (size_t)count, size), items, (size_t)count * size);
}

struct bench_case variant_case(const struct constraints *constraints, const struct variant *variant,
                               struct arena *arena) {
    const struct bench_case *base = constraints->c;
    struct tensor *tensors = copy_array(arena, base->tensors, base->tensor_count, sizeof *tensors);
    for (int t = 0; t < base->tensor_count; t++)
        tensors[t].layout = variant_layout(constraints, variant, t);
    for (int t = 0; t < base->tensor_count && tensors[t].is_input; t++)
        choose_data(constraints, variant, tensors, t, arena);
    subscripts_fit_data(base->program, &variant->shape, tensors);

    struct param *params = copy_array(arena, base->params, base->param_count, sizeof *params);
    for (int k = 0; k < variant->param_count; k++)
        params[variant->params[k].index].value = variant->params[k].value;

    struct bench_case c = *base;
    c.json = NULL;
    c.is_variant = true;
    c.seed += variant->round;
    c.rows = (struct row_mix){allowed_kinds(constraints, variant->rows.kinds),
                              variant->rows.grouping, variant->rows.round + variant->round};
    c.shape = variant->shape;
    c.count = shape_count(&c.shape);
    c.tensors = tensors;
    c.params = params;
    return c;
}
