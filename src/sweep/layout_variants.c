/* Variants of layout: each tensor's alone, then any two tensors', then all at once. A launcher
 * picks its fast paths by such combinations. */
#include "base/integer.h"
#include "sweep/variants.h"

/* How many variants each step may add. Each layout costs a built-in kernel a compile. */
struct budget {
    size_t alone, pairs, together;
};

static const struct budget USER_BUDGET = {128, 96, 24}, BUILT_IN_BUDGET = {6, 2, 1};

/* The views that one tensor may take. The arrangements come first. */
struct views {
    struct view_choice *list;
    size_t count, arrangement_count;
};

/* Where the tensor's dimensions start among the case's. */
static int first_dimension(const struct bench_case *c, int t) {
    return c->tensors[t].has_own_shape ? 0 : c->shape.rank - c->tensors[t].layout.shape.rank;
}

/* A broadcast would change the rows of a table or a block's scale, and make subscripts collide. */
static bool may_broadcast(const struct constraints *constraints, int t) {
    const struct tensor *tensor = &constraints->c->tensors[t];
    return !buffer_is_written(constraints->c, t) && !tensor->has_own_shape &&
           !tensor_has_blocks(tensor) && !tensor->data.distinct_along;
}

static bool receives_strides(const struct constraints *constraints, int t, int first, int end) {
    bool receives = true;
    for (int d = first; d < end; d++)
        receives = receives && constraints->traits.receives_stride[t][d];
    return receives;
}

/* A stride that the code does not receive is taken to be dense. So with `x.stride[0]` alone only
 * the outermost dimension is padded, and without the last stride the rows stay whole. */
static bool may_arrange(const struct constraints *constraints, int t, enum arrangement way,
                        bool knows_all) {
    const struct layout *given = &constraints->c->tensors[t].layout;
    int first = first_dimension(constraints->c, t), end = first + given->shape.rank;
    bool needs_three = way == ARRANGE_SWAPPED || way == ARRANGE_PADDED_ROWS;
    if (way == ARRANGE_CONTIGUOUS ? layout_is_contiguous(given)
                                  : needs_three && given->shape.rank < 3)
        return false;
    if (given->shape.rank == 1 && !knows_all)
        return false;
    return knows_all ||
           (layout_is_contiguous(given) && (needs_three || way == ARRANGE_PADDED) &&
            receives_strides(constraints, t, first, needs_three ? end - 1 : first + 1));
}

static struct views views_of(struct variant_list *list, int t, int rank) {
    const struct constraints *constraints = list->constraints;
    const struct bench_case *c = constraints->c;
    struct views views = {0};
    int own_rank = c->tensors[t].layout.shape.rank;
    bool is_built_in = constraints->traits.compiles_per_layout;
    if (!tensor_is_movable(c, t) || tensor_shares_rows(c, t) || (own_rank == 0 && !is_built_in))
        return views;
    int first = first_dimension(c, t);
    bool knows_all = is_built_in || receives_strides(constraints, t, first, first + own_rank);
    /* Two half bytes that share a byte stay neighbours for a user's code. */
    knows_all = knows_all && (is_built_in || dtypes[c->tensors[t].dtype].bits >= 8);
    for (enum arrangement way = ARRANGE_CONTIGUOUS; way < ARRANGE_COUNT; way++)
        if (may_arrange(constraints, t, way, knows_all))
            *LIST_ADD(&list->arena, views.list, views.count) =
                (struct view_choice){.arrangement = way};
    views.arrangement_count = views.count;

    unsigned own = constraints->is_flat ? (1U << rank) - 1 : ((1U << own_rank) - 1) << first;
    for (unsigned mask = own; knows_all && mask > 0; mask = (mask - 1) & own) {
        if (may_broadcast(constraints, t))
            *LIST_ADD(&list->arena, views.list, views.count) =
                (struct view_choice){.broadcast = (uint8_t)mask};
        bool is_one_or_all = mask == own || (mask & (mask - 1)) == 0;
        if (is_one_or_all && constraints->traits.takes_negative_strides)
            *LIST_ADD(&list->arena, views.list, views.count) =
                (struct view_choice){.reversed = (uint8_t)mask};
    }
    return views;
}

/* Extents that differ and fit no tile; or whole square tiles, which other paths take. */
static struct variant variant_for_layouts(const struct constraints *constraints, bool in_tiles) {
    if (constraints->varying_count == 1 && !constraints->is_flat)
        return variant_of_size(constraints, in_tiles ? 1024 : 1031);
    struct variant variant = variant_of_matrix(constraints, in_tiles ? 64 : 67, in_tiles ? 64 : 46);
    for (int k = 1; k < constraints->varying_count - 1; k++)
        variant.shape.extents[constraints->varying[k]] = k < 3 && !in_tiles ? k + 2 : 2;
    return variant;
}

struct candidates {
    struct variant_list *list;
    struct variant *variants;
    size_t count;
};

static void offer(struct candidates *candidates, struct variant variant) {
    for (int t = 0; t < MAX_TENSORS && candidates->list->constraints->is_flat; t++)
        if (variant.tensors[t].view.arrangement == ARRANGE_CHANNELS_LAST)
            variant.shape = (struct shape){4, {2, 3, 5, 7}};
    *LIST_ADD(&candidates->list->arena, candidates->variants, candidates->count) = variant;
}

/* Adds them all if they fit, and else a fixed sample of them. */
static void add_sample(struct candidates *candidates, size_t most) {
    for (size_t k = 0; k < candidates->count && most > 0; k++)
        if (mix64((k + 1) * GOLDEN_STEP) % (candidates->count - k) < most) {
            variants_add(candidates->list, candidates->variants[k]);
            most--;
        }
    candidates->count = 0;
}

/* The sure ones are never sampled: a user's arrangements, and a built-in kernel's transposes, which
 * have a loop of their own. */
static void offer_alone(struct candidates *candidates, const struct views *views, bool sure) {
    const struct constraints *constraints = candidates->list->constraints;
    for (int t = 0; t < constraints->c->tensor_count; t++)
        for (size_t k = 0; k < views[t].count; k++) {
            struct view_choice view = views[t].list[k];
            bool is_sure = constraints->traits.compiles_per_layout
                               ? view.arrangement == ARRANGE_TRANSPOSED
                               : k < views[t].arrangement_count;
            struct variant variant = variant_for_layouts(constraints, false);
            variant.tensors[t].view = view;
            variant.is_telling =
                view.arrangement == ARRANGE_TRANSPOSED || view.arrangement == ARRANGE_PADDED;
            if (is_sure == sure)
                offer(candidates, variant);
        }
}

static bool views_equal(struct view_choice a, struct view_choice b) {
    return a.arrangement == b.arrangement && a.reversed == b.reversed && a.broadcast == b.broadcast;
}

/* Code mostly asks whether two tensors are laid out alike, so such pairs have a sample of their
 * own. */
static void offer_pairs(struct candidates *candidates, const struct views *views, int a, int b,
                        bool alike) {
    /* Above rank 4, a tensor has too many broadcasts to pair each of them. */
    enum { MAX_VIEWS = 32 };
    for (size_t j = 0; j < min_u64(views[a].count, MAX_VIEWS); j++)
        for (size_t k = 0; k < min_u64(views[b].count, MAX_VIEWS); k++) {
            struct variant variant = variant_for_layouts(candidates->list->constraints, false);
            variant.tensors[a].view = views[a].list[j];
            variant.tensors[b].view = views[b].list[k];
            if (views_equal(views[a].list[j], views[b].list[k]) == alike)
                offer(candidates, variant);
        }
}

/* Every tensor that can takes the arrangement. */
static void offer_all_alike(struct candidates *candidates, const struct views *views,
                            enum arrangement way, bool in_tiles) {
    struct variant variant = variant_for_layouts(candidates->list->constraints, in_tiles);
    for (int t = 0; t < MAX_TENSORS; t++)
        for (size_t k = 0; k < views[t].arrangement_count; k++)
            if (views[t].list[k].arrangement == way)
                variant.tensors[t].view.arrangement = way;
    variant.is_telling = way == ARRANGE_TRANSPOSED && !in_tiles;
    if (variant_has(&variant, CHANGE_LAYOUT, ALL_TENSORS))
        offer(candidates, variant);
}

/* Each tensor draws two of its views and takes both, as a transposed broadcast does. In whole tiles
 * half of them stay as they are. */
static void offer_all_drawn(struct candidates *candidates, const struct views *views,
                            uint64_t draw) {
    bool in_tiles = draw % 2, has_views = false;
    struct variant variant = variant_for_layouts(candidates->list->constraints, in_tiles);
    for (int t = 0; t < MAX_TENSORS; t++) {
        uint64_t random = mix64((draw * MAX_TENSORS + (uint64_t)t + 1) * GOLDEN_STEP);
        if (views[t].count == 0 || (in_tiles && random >> 63))
            continue;
        struct view_choice view = views[t].list[random % views[t].count];
        if (view.arrangement == ARRANGE_AS_GIVEN && !in_tiles)
            view.arrangement = views[t].list[(random >> 32) % views[t].count].arrangement;
        variant.tensors[t].view = view;
        has_views = true;
    }
    if (has_views)
        offer(candidates, variant);
}

void variants_add_layouts(struct variant_list *list) {
    const struct constraints *constraints = list->constraints;
    struct budget budget = constraints->traits.compiles_per_layout ? BUILT_IN_BUDGET : USER_BUDGET;
    int tensor_count = constraints->c->tensor_count;
    int rank = variant_for_layouts(constraints, false).shape.rank;
    struct views views[MAX_TENSORS] = {0};
    for (int t = 0; t < tensor_count; t++)
        views[t] = views_of(list, t, rank);

    struct candidates candidates = {.list = list};
    offer_alone(&candidates, views, true);
    add_sample(&candidates, SIZE_MAX);
    offer_alone(&candidates, views, false);
    add_sample(&candidates, budget.alone);
    for (int alike = 1; alike >= 0; alike--) {
        for (int a = 0; a < tensor_count; a++)
            for (int b = a + 1; b < tensor_count; b++)
                offer_pairs(&candidates, views, a, b, alike);
        add_sample(&candidates, budget.pairs);
    }
    for (enum arrangement way = ARRANGE_TRANSPOSED; way < ARRANGE_COUNT; way++) {
        offer_all_alike(&candidates, views, way, false);
        offer_all_alike(&candidates, views, way, true);
    }
    add_sample(&candidates, budget.together);
    for (uint64_t draw = 0; draw < budget.together; draw++)
        offer_all_drawn(&candidates, views, draw);
    add_sample(&candidates, budget.together);
}
