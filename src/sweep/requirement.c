/* Finds the `requires` that would cover a failure, by trying the failing variant under each. */
#include "sweep/requirement.h"

#include "base/integer.h"
#include "base/json.h"
#include "device/device.h"

#include <math.h>

enum { MAX_MULTIPLE = 4096, MAX_LEAST_EXTENT = 1024, WARP_THREADS = 32 };

/* With each of these extents in one dimension, as far as the other `requires` allow them. */
static bool always(struct sweep *sweep, enum probe_status status, const struct variant *variant,
                   int dimension, const uint64_t *extents, size_t count) {
    size_t tried = 0;
    for (size_t k = 0; k < count; k++) {
        struct variant changed = *variant;
        changed.shape.extents[dimension] = (int64_t)extents[k];
        if (!variant_conform(&sweep->constraints, &changed))
            continue;
        enum probe_status found = sweep_try(sweep, &changed);
        if (found != status && found != PROBE_DECLINED)
            return false;
        tried += found == status;
    }
    return tried > 0;
}

#define ALWAYS(sweep, status, variant, dimension, ...)                                             \
    always(sweep, status, variant, dimension, (const uint64_t[]){__VA_ARGS__},                     \
           COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static bool passes_aligned(struct sweep *sweep, struct variant variant, int64_t align) {
    const struct bench_case *c = sweep->constraints.c;
    bool is_moved = false;
    for (int t = 0; t < c->tensor_count; t++) {
        int64_t elements = (int64_t)elements_in(&c->tensors[t], (uint64_t)align);
        if (elements > 1 && variant.tensors[t].offset % elements != 0) {
            variant.tensors[t].offset = elements;
            is_moved = true;
        }
    }
    return is_moved && sweep_try(sweep, &variant) == PROBE_PASSED;
}

/* From the widest down, since each one that is too narrow costs a worker. */
static bool find_alignment(struct sweep *sweep, const struct variant *variant) {
    int64_t align = BUFFER_ALIGNMENT;
    while (passes_aligned(sweep, *variant, align / 2))
        align /= 2;
    if (align < BUFFER_ALIGNMENT)
        sweep->constraints.requirements.align = (uint64_t)align;
    return align < BUFFER_ALIGNMENT;
}

static bool passes_without(struct sweep *sweep, struct variant variant,
                           enum variant_change change) {
    return variant_undo(&variant, change, ALL_TENSORS) &&
           sweep_try(sweep, &variant) == PROBE_PASSED;
}

/* Code that fails only on two layouts at once means to handle them, and has a fault. */
static bool has_one_layout(const struct variant *variant) {
    int count = 0;
    for (int t = 0; t < MAX_TENSORS; t++)
        count += variant_has(variant, CHANGE_LAYOUT, t);
    return count == 1;
}

/* Sets the flag if it covers all the values of the variant, and not just the one that failed. */
static bool find_values(struct sweep *sweep, const struct variant *first, const struct fault *fault,
                        bool *flag) {
    if (*flag)
        return false;
    *flag = true;
    struct probe probe;
    enum probe_status status = sweep_probe(sweep, first, &probe);
    *flag = status == PROBE_PASSED ||
            (status == PROBE_FAILED && failure_kind(probe.fault) != failure_kind(fault));
    result_free(&probe.result);
    return *flag;
}

static unsigned find_for_values(struct sweep *sweep, const struct variant *first,
                                const struct fault *fault) {
    struct requirements *needs = &sweep->constraints.requirements;
    /* Among rows of other kinds, a NaN shows a read from the wrong row, which `no_nan` would hide.
     */
    bool has_nan = first->rows.kinds == 1U << ROW_NAN;
    bool has_other = has_nan || first->rows.kinds == 1U << ROW_MASKED;
    for (int k = 0; !first->rows.kinds && k < fault->input_count; k++) {
        has_nan |= isnan(fault->inputs[k].value);
        has_other |= !isfinite(fault->inputs[k].value);
    }
    if (has_nan && find_values(sweep, first, fault, &needs->no_nan))
        return REQUIRES_NO_NAN;
    return has_other && find_values(sweep, first, fault, &needs->finite) ? REQUIRES_FINITE : 0;
}

/* From the greatest power of two that the case itself is a multiple of. */
static bool find_multiple(struct sweep *sweep, const struct variant *variant) {
    struct constraints *constraints = &sweep->constraints;
    const struct bench_case *c = constraints->c;
    int d = inner_dimension(constraints, &variant->shape);
    uint64_t own = constraints->is_flat ? c->count : (uint64_t)c->shape.extents[d];
    uint64_t extent = (uint64_t)variant->shape.extents[d],
             given = max_u64(constraints->requirements.multiple_of, 1);
    uint64_t step = given * MAX_MULTIPLE, covering = 0;
    while (step > given && own % step != 0)
        step /= 2;
    for (; step > given && extent % step != 0; step /= 2) {
        uint64_t next = round_up(extent, step);
        if (!ALWAYS(sweep, PROBE_PASSED, variant, d, next, next + step, next + 2 * step,
                    next + 31 * step, next + 32 * step))
            break;
        covering = step;
    }
    if (covering)
        constraints->requirements.multiple_of = covering;
    return covering != 0;
}

/* The least power of two from which the dimension passes, or 0. */
static uint64_t least_extent(struct sweep *sweep, const struct variant *variant, int d) {
    uint64_t least = (uint64_t)1 << ceil_log2((uint64_t)variant->shape.extents[d] + 1);
    /* An error of one part in n fades into the rounding as a row grows, and so has no such bound.
     */
    uint64_t most =
        program_has_stages(sweep->constraints.c->program) ? WARP_THREADS : MAX_LEAST_EXTENT;
    if (least > most || !ALWAYS(sweep, PROBE_PASSED, variant, d, 2 * MAX_LEAST_EXTENT + 1,
                                2 * MAX_LEAST_EXTENT + 2, 4099))
        return 0;
    while (least <= most &&
           !ALWAYS(sweep, PROBE_PASSED, variant, d, 2 * least - 1, least + 1, least))
        least *= 2;
    return least <= most ? least : 0;
}

/* Only for a failure that starts at the least extent: one that skips it has another cause. */
static bool find_least(struct sweep *sweep, const struct variant *variant) {
    struct constraints *constraints = &sweep->constraints;
    const struct shape *own = &constraints->c->shape;
    bool is_size = extent_is_size(constraints);
    for (int k = constraints->varying_count - 1; k >= 0; k--) {
        int d = constraints->varying[k];
        if (is_size ? variant->shape.rank > 1 : variant->shape.extents[d] >= own->extents[d])
            continue;
        struct variant lowest = *variant;
        lowest.shape.extents[d] = 1;
        variant_conform(constraints, &lowest);
        uint64_t least = lowest.shape.extents[d] < variant->shape.extents[d]
                             ? 0
                             : least_extent(sweep, variant, d);
        if (least == 0)
            continue;
        struct requirements *limits = &constraints->requirements;
        /* The extents that were tried had been cut down to the upper limit. */
        uint64_t most = is_size ? limits->max_size : limits->max_shape[d];
        *(is_size ? &limits->min_size : &limits->min_shape[d]) =
            most ? min_u64(least, most) : least;
        return true;
    }
    return false;
}

/* A limit on one extent, such as CUDA's 65535 blocks along y, fails whatever the others are. */
static bool find_max_shape(struct sweep *sweep, const struct variant *variant) {
    struct constraints *constraints = &sweep->constraints;
    for (int k = 0; constraints->varying_count > 1 && k < constraints->varying_count; k++) {
        int d = constraints->varying[k], other = constraints->varying[k == 0];
        uint64_t extent = (uint64_t)variant->shape.extents[d];
        uint64_t step = d == inner_dimension(constraints, &variant->shape)
                            ? max_u64(constraints->requirements.multiple_of, 1)
                            : 1;
        struct variant below = *variant;
        below.shape.extents[d] -= (int64_t)step;
        if (below.shape.extents[d] >= constraints->c->shape.extents[d] &&
            ALWAYS(sweep, PROBE_PASSED, &below, other, (uint64_t)below.shape.extents[other],
                   (uint64_t)below.shape.extents[other] + 1) &&
            ALWAYS(sweep, PROBE_FAILED, variant, d, extent + step, 2 * (extent - step))) {
            constraints->requirements.max_shape[d] = extent - step;
            return true;
        }
    }
    return false;
}

/* Every size that passed must lie below it, and greater ones must fail. A bound below one block's
 * threads would only keep a race from showing. */
static bool find_max_size(struct sweep *sweep, const struct variant *variant) {
    const struct constraints *constraints = &sweep->constraints;
    uint64_t passed = sweep->largest_passed;
    if (passed < max_u64(constraints->c->count, max_u64(constraints->traits.block_threads, 1)) ||
        passed >= shape_count(&variant->shape))
        return false;
    int d = constraints->varying[0];
    struct variant twice = *variant;
    twice.shape.extents[d] = INT64_C(1) << (ceil_log2((uint64_t)variant->shape.extents[d]));
    twice.shape.extents[d] *= twice.shape.extents[d] == variant->shape.extents[d] ? 2 : 1;
    if (!variant->is_large && variant_conform(constraints, &twice) &&
        sweep_try(sweep, &twice) == PROBE_PASSED)
        return false;
    sweep->constraints.requirements.max_size = passed;
    return true;
}

static unsigned find_for_shape(struct sweep *sweep, const struct variant *variant, unsigned used) {
    unsigned least = extent_is_size(&sweep->constraints) ? REQUIRES_MIN_SIZE : REQUIRES_MIN_SHAPE;
    if (!variant->is_large && find_max_shape(sweep, variant))
        return REQUIRES_MAX_SHAPE;
    if (!(used & REQUIRES_MAX_SIZE) && find_max_size(sweep, variant))
        return REQUIRES_MAX_SIZE;
    if (variant->is_large)
        return 0;
    /* These two would only hide a stray read, by leaving room after the tensor. */
    if (variant->mode != MODE_GUARD_PAGE && find_alignment(sweep, variant))
        return REQUIRES_ALIGN;
    if (variant->mode != MODE_GUARD_PAGE && !(used & REQUIRES_MIN_SIZE) &&
        find_least(sweep, variant))
        return least;
    return !(used & REQUIRES_MULTIPLE) && find_multiple(sweep, variant) ? REQUIRES_MULTIPLE : 0;
}

/* A race, a hang, a wrong distribution or a slight error has no precondition: a smaller or rounder
 * size only hides it. */
static bool may_be_precondition(const struct fault *fault) {
    switch (fault->kind) {
    case FAULT_MISMATCH:
        return fault->mismatch != MISMATCH_ACCURACY && fault->mismatch != MISMATCH_ZERO_SIGN;
    case FAULT_UNWRITTEN:
    case FAULT_OUT_OF_BOUNDS:
    case FAULT_INPUT_MODIFIED:
    case FAULT_NOT_A_PERMUTATION:
    case FAULT_CRASH:
    case FAULT_REFUSED:
        return true;
    default:
        return false;
    }
}

unsigned sweep_find_requirement(struct sweep *sweep, const struct variant *first,
                                const struct probe *failure, unsigned used) {
    const struct variant *variant = &failure->variant;
    struct requirements *needs = &sweep->constraints.requirements;
    if (!sweep->constraints.traits.is_user_code || variant->param_count > 0 ||
        variant->shape.rank == 0)
        return 0;
    if (variant_has_extreme_values(first))
        return failure->fault->kind == FAULT_MISMATCH
                   ? find_for_values(sweep, first, failure->fault)
                   : 0;
    if (failure->fault->has_cause || !may_be_precondition(failure->fault))
        return 0;
    if (shape_count(&variant->shape) == 0) {
        if (needs->takes_empty)
            return 0;
        needs->min_size = 1;
        return REQUIRES_MIN_SIZE;
    }
    if (variant_has(variant, CHANGE_DIRECTION, ALL_TENSORS)) {
        needs->positive_strides = passes_without(sweep, *variant, CHANGE_DIRECTION);
        return needs->positive_strides ? REQUIRES_POSITIVE_STRIDES : 0;
    }
    if (variant_has(variant, CHANGE_LAYOUT, ALL_TENSORS)) {
        needs->contiguous =
            has_one_layout(variant) && passes_without(sweep, *variant, CHANGE_LAYOUT);
        return needs->contiguous ? REQUIRES_CONTIGUOUS : 0;
    }
    return find_for_shape(sweep, variant, used);
}

static void add_extents(cJSON *object, const char *key, const uint64_t *extents, int rank) {
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (int d = 0; d < rank; d++)
        cJSON_AddItemToArray(list, extents[d] ? json_number(extents[d]) : cJSON_CreateNull());
}

const char *requirements_describe(const struct requirements *needs, unsigned keys, int rank,
                                  struct arena *arena) {
    cJSON *object = cJSON_CreateObject();
    if (keys & REQUIRES_ALIGN)
        json_add_number(object, "align", needs->align);
    if (keys & REQUIRES_MULTIPLE)
        json_add_number(object, "multiple_of", needs->multiple_of);
    if (keys & REQUIRES_MIN_SIZE)
        json_add_number(object, "min_size", needs->min_size);
    if (keys & REQUIRES_MAX_SIZE)
        json_add_number(object, "max_size", needs->max_size);
    if (keys & REQUIRES_MIN_SHAPE)
        add_extents(object, "min_shape", needs->min_shape, rank);
    if (keys & REQUIRES_MAX_SHAPE)
        add_extents(object, "max_shape", needs->max_shape, rank);
    if (keys & (REQUIRES_FINITE | REQUIRES_NO_NAN))
        cJSON_AddTrueToObject(object, needs->finite ? "finite" : "no_nan");
    if (keys & REQUIRES_CONTIGUOUS)
        cJSON_AddTrueToObject(object, "contiguous");
    if (keys & REQUIRES_POSITIVE_STRIDES)
        cJSON_AddTrueToObject(object, "positive_strides");
    cJSON *ranges = keys & REQUIRES_PARAMS ? cJSON_AddObjectToObject(object, "params") : NULL;
    for (const struct param_range *range = needs->params;
         ranges && range < needs->params + needs->param_count; range++)
        cJSON_AddItemToObject(ranges, range->name,
                              json_number_list((number[]){range->low, range->high}, 2));
    const char *text = arena_adopt(arena, json_print_line(object));
    cJSON_Delete(object);
    return text;
}
