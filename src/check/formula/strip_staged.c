/* The leaves that come from earlier stages. */
#include "check/formula/integer_math.h"
#include "check/formula/strip.h"

static struct leaf_bounds bounds_of(const struct strip *strip, const struct node *node) {
    const struct earlier_stages *earlier = strip->chunk->earlier;
    return earlier->bounds(earlier->context, node->slot,
                           (struct leniency){strip->level, strip->narrows});
}

static size_t position_of(const struct strip *strip, size_t lane) {
    return strip->first + (strip->level == ACCURACY_STRICT ? lane : (size_t)strip->lanes[lane]);
}

const struct bound *strip_bound(const struct strip *strip, const struct node *node, size_t lane) {
    struct leaf_bounds bounds = bounds_of(strip, node);
    return bound_at(bounds, position_of(strip, lane));
}

bool strip_staged_repeats(const struct strip *strip, const struct node *node, size_t earlier) {
    const uint64_t *places = bounds_of(strip, node).places;
    return places &&
           memcmp(places + earlier, places + strip->first, strip->count * sizeof *places) == 0;
}

/* A strip holds one integer, and numbers or else NaN. Anything more is deferred. */
struct values strip_staged(struct strip *strip, const struct node *node, union storage *storage) {
    struct leaf_bounds bounds = bounds_of(strip, node);
    bool is_float = dtype_is_float(node->type), is_exact = true, is_true = true;
    for (size_t k = 0; k < strip->count; k++) {
        static const struct bound stand_in = {.is_undefined = true};
        const struct bound *bound = bound_at(bounds, position_of(strip, k));
        bound = bound->is_undefined ? &stand_in : bound;
        bool is_single = bound->least == bound->greatest; /* For floats too: the same bits. */
        is_exact &= is_single;
        if (is_float) {
            storage->low[k] = bound->low;
            storage->high[k] = bound->high;
            storage->best[k] = bound->best;
            is_true &= double_bits(bound->best) == bound->least;
        } else {
            storage->integers[k] = bound->least;
        }
        if (bound->is_undefined || (is_float ? bound->may_be_nan : !is_single))
            strip->has_deferred = strip->is_deferred[k] = true;
    }
    if (!is_float)
        return (struct values){.integers = storage->integers};
    struct values values = {storage->low, is_exact ? storage->low : storage->high,
                            is_exact && is_true ? storage->low : storage->best, NULL};
    if (!is_exact)
        strip_defer_unbounded(strip, &values);
    return values;
}

struct interval strip_staged_interval(const struct strip *strip, int position, size_t lane) {
    const struct node *node = &strip->c->program->nodes[position];
    const struct bound *bound = strip_bound(strip, node, lane);
    struct interval set = strip_interval(strip, position, lane);
    if (bound->is_undefined)
        return set;
    set.has_nan |= bound->may_be_nan;
    if (!dtype_is_float(node->type))
        set.high = integer_to_number(node->type, bound->greatest);
    return set;
}
