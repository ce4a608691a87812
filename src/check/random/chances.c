#include "check/random/chances.h"

#include "base/integer.h"
#include "check/formula/strip.h"
#include "check/rounding.h"

#include <math.h>
#include <stdlib.h>

/* An element whose chance is less certain than this would only blunt the tests of the others. */
static const double useless_error = 0x1p-4;

struct chances {
    int tensor;
    const struct node *cast;
    /* The case without its stochastic casts, which would defer the elements that round to integers.
     */
    struct bench_case c;
    struct program program;
    struct analysis analysis;
    struct strip strict, looser;
    int every_lane[LANES];
};

struct chances *chances_open(const struct bench_case *c, int tensor, const struct chunk *chunk) {
    struct chances *chances = xcalloc(1, sizeof *chances);
    chances->tensor = tensor;
    chances->cast = &c->program->nodes[c->program->results[tensor]];
    chances->analysis = analysis_of(c->program, c->params);
    chances->program = *c->program;
    while (chances->program.nodes[chances->program.node_count - 1].is_stochastic)
        chances->program.node_count--;
    chances->c = *c;
    chances->c.program = &chances->program;
    for (int k = 0; k < LANES; k++)
        chances->every_lane[k] = k;
    strip_open(&chances->strict, &chances->c, &chances->analysis, chunk);
    strip_open(&chances->looser, &chances->c, &chances->analysis, chunk);
    return chances;
}

void chances_read(struct chances *chances, size_t first, size_t count, struct rounding *roundings) {
    const struct strip *strip = &chances->strict;
    strip_evaluate(&chances->strict, first, count);
    if (chances->c.accuracy > ACCURACY_STRICT) {
        strip_evaluate_at(&chances->looser, chances->c.accuracy, strip, chances->every_lane, count);
        strip = &chances->looser;
    }
    const enum dtype dtype = chances->cast->type;
    const char *output = strip->chunk->outputs[chances->tensor];
    double stored[LANES];
    dtype_decode_array(dtype, output + first * dtypes[dtype].bytes, count, stored);

    const struct values *in = strip_argument(strip, chances->cast, 0);
    for (size_t k = 0; k < count; k++) {
        const double value = in->best[k], step = dtype_spacing(dtype, value);
        const double steps = fabs(value) / step, whole = floor(steps);
        const double error = 2 * (fmax(in->high[k], value) - fmin(in->low[k], value)) / step;
        const bool is_known = value >= dtypes[dtype].lowest && value <= dtypes[dtype].highest &&
                              error <= useless_error && !isnan(in->low[k]) &&
                              !strip->is_deferred[k];
        roundings[k] = (struct rounding){is_known ? steps - whole : 0, error,
                                         value<0, fabs(stored[k])> whole * step};
    }
}

void chances_close(struct chances *chances) {
    strip_close(&chances->strict);
    strip_close(&chances->looser);
    free(chances->analysis.roles);
    free(chances);
}

bool chances_find_even(const struct bench_case *c, int tensor, const struct chunk *chunk,
                       size_t *position) {
    const double good_enough = 0.1, too_uneven = 0.45;
    struct chances *chances = chances_open(c, tensor, chunk);
    struct rounding roundings[LANES];
    double best = too_uneven;
    for (size_t first = 0; first < chunk->count && best > good_enough; first += LANES) {
        const size_t count = min_u64(chunk->count - first, LANES);
        chances_read(chances, first, count, roundings);
        for (size_t k = 0; k < count; k++)
            if (fabs(roundings[k].chance - 0.5) < best) {
                best = fabs(roundings[k].chance - 0.5);
                *position = first + k;
            }
    }
    chances_close(chances);
    return best < too_uneven;
}
