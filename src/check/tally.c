#include "check/tally.h"

#include "base/integer.h"
#include "check/rounding.h"
#include "result/errors.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* Of correctly rounded results, the profile of a large case takes one in this many. */
    PROFILE_STRIDE = 16,
    FULLY_PROFILED = 4096,
    /* Past this many wrong integers in a chunk, the rest are only counted. */
    DETAILED_MISMATCHES = 1 << 16,
};

struct tally {
    const struct bench_case *c;
    int input_count;
    _Atomic double max_ulp; /* A copy, so that a part with nothing to add takes no lock. */
    pthread_mutex_t lock;   /* Guards the rest. */
    struct totals totals;
    struct profile profiles[MAX_INPUTS];
};

struct tally *tally_create(const struct bench_case *c) {
    struct tally *tally = xcalloc(1, sizeof *tally);
    tally->c = c;
    while (tally->input_count < c->tensor_count && c->tensors[tally->input_count].is_input)
        tally->input_count++;
    pthread_mutex_init(&tally->lock, NULL);
    return tally;
}

void tally_begin(struct tally *tally, const struct chunk *chunk, bool keeps_profiles,
                 struct tally_part *part) {
    *part = (struct tally_part){.tally = tally, .chunk = chunk};
    if (keeps_profiles && tally->input_count > 0)
        part->profiles = xcalloc((size_t)tally->input_count, sizeof *part->profiles);
}

void tally_end(struct tally_part *part) {
    struct tally *tally = part->tally;
    const struct totals *totals = &part->totals;
    if (!part->profiles && !totals->mismatches && !totals->unconstrained && !totals->grade &&
        totals->worst.judgement.ulp < tally->max_ulp)
        return;
    pthread_mutex_lock(&tally->lock);
    totals_merge(&tally->totals, totals);
    tally->max_ulp = fmax(tally->totals.worst.judgement.ulp, DBL_MIN);
    for (int k = 0; part->profiles && k < tally->input_count; k++)
        profile_merge(&tally->profiles[k], &part->profiles[k]);
    pthread_mutex_unlock(&tally->lock);
    free(part->profiles);
}

static enum dtype dtype_of(const struct tally_part *part, int tensor) {
    return tensor_element_type(&part->tally->c->tensors[tensor]);
}

static enum dtype stored_dtype(const struct tally_part *part, int tensor) {
    return dtype_of(part, tensor) == DTYPE_BOOL ? DTYPE_U8 : dtype_of(part, tensor);
}

static const void *element_at(enum dtype dtype, const void *elements, size_t position) {
    return (const char *)elements + position * (size_t)dtypes[dtype].bytes;
}

static number element_of(enum dtype dtype, const void *elements, size_t position) {
    return dtype_decode(dtype, dtype_load(dtype, elements, position));
}

static number input_at(const struct tally_part *part, int tensor, size_t position) {
    return element_of(dtype_of(part, tensor), part->chunk->inputs[tensor], position);
}

number tally_actual(const struct tally_part *part, int tensor, size_t position) {
    return element_of(stored_dtype(part, tensor), part->chunk->outputs[tensor], position);
}

void tally_actuals(const struct tally_part *part, const struct tally_block *block, double *actual) {
    enum dtype dtype = stored_dtype(part, block->tensor);
    dtype_decode_array(dtype, element_at(dtype, part->chunk->outputs[block->tensor], block->first),
                       block->count, actual);
}

struct example tally_example(const struct tally_part *part, int tensor, size_t position,
                             const struct judgement *judgement) {
    struct example example = {true, tensor, chunk_index(part->chunk, position),
                              .judgement = *judgement};
    for (int k = 0; k < part->tally->input_count; k++)
        if ((example.has_input[k] = part->chunk->inputs[k] != NULL))
            example.inputs[k] = input_at(part, k, position);
    return example;
}

static void keep_if_worse(struct tally_part *part, int tensor, size_t position,
                          const struct judgement *judgement, struct example *kept) {
    if (example_is_worse(judgement->ulp, chunk_index(part->chunk, position), tensor, kept))
        *kept = tally_example(part, tensor, position, judgement);
}

static void add_mismatch(struct tally_part *part, int tensor, size_t position,
                         const struct judgement *judgement) {
    struct totals *totals = &part->totals;
    enum mismatch_kind kind = judgement_mismatch_kind(dtype_of(part, tensor), judgement);
    totals->mismatches++;
    totals->mismatch_counts[kind]++;
    keep_if_worse(part, tensor, position, judgement, &totals->worst_of_kind[kind]);
    if (example_is_earlier(chunk_index(part->chunk, position), tensor,
                           &totals->first[MAX_FAULTS - 1])) {
        struct example example = tally_example(part, tensor, position, judgement);
        totals_keep_if_early(totals, &example);
    }
}

void tally_add(struct tally_part *part, int tensor, size_t position,
               const struct judgement *judgement) {
    struct totals *totals = &part->totals;
    totals->unconstrained += judgement->is_unconstrained;
    totals->grade = judgement->grade > totals->grade ? judgement->grade : totals->grade;
    if (judgement->ulp > 0) {
        number scaled = fabsl(judgement->actual - judgement->truth) / (1 + fabsl(judgement->truth));
        totals->max_scaled_error = fmax(totals->max_scaled_error, (double)fminl(scaled, DBL_MAX));
        keep_if_worse(part, tensor, position, judgement, &totals->worst);
    }
    if (!judgement->passed)
        add_mismatch(part, tensor, position, judgement);
    for (int k = 0; part->profiles && k < part->tally->input_count; k++)
        profile_add(&part->profiles[k], (double)input_at(part, k, position), judgement->ulp,
                    !judgement->passed);
}

/* `filtered` is NULL for a block that is exactly right. */
static void profile_right_lanes(struct tally_part *part, const struct tally_block *block,
                                const struct filtered *filtered) {
    size_t stride = part->chunk->start + block->first < FULLY_PROFILED ? 1 : PROFILE_STRIDE;
    double inputs[PREFILTER_LANES];
    for (int t = 0; part->profiles && t < part->tally->input_count; t++) {
        enum dtype dtype = dtype_of(part, t);
        dtype_decode_array(dtype, element_at(dtype, part->chunk->inputs[t], block->first),
                           block->count, inputs);
        for (size_t k = 0; k < block->count; k += stride)
            if (!filtered || filtered->states[k] != LANE_SUSPECT)
                profile_add(&part->profiles[t], inputs[k], filtered ? filtered->ulp[k] : 0, false);
        if (filtered && filtered->max_ulp > 0.5 && stride > 1)
            profile_add_inexact(&part->profiles[t], inputs, filtered->ulp, block->count);
    }
}

void tally_add_filtered(struct tally_part *part, const struct tally_block *block,
                        const struct prefilter_input *input, const struct filtered *filtered) {
    struct totals *totals = &part->totals;
    totals->max_scaled_error = fmax(totals->max_scaled_error, filtered->max_scaled_error);
    if (filtered->max_ulp > totals->worst.judgement.ulp) {
        size_t k = 0;
        while (filtered->ulp[k] != filtered->max_ulp)
            k++;
        struct judgement judgement = {.passed = true,
                                      .truth = input->best[k],
                                      .actual = input->actual[k],
                                      .ulp = filtered->max_ulp};
        keep_if_worse(part, block->tensor, block->first + k, &judgement, &totals->worst);
    }
    profile_right_lanes(part, block, filtered);
}

static void judge_value(struct tally_part *part, int tensor, size_t position,
                        struct interval accepted, number best) {
    struct judgement judgement =
        judgement_of(dtype_of(part, tensor), case_tolerance(part->tally->c, tensor), accepted, best,
                     tally_actual(part, tensor, position));
    tally_add(part, tensor, position, &judgement);
}

/* At most PREFILTER_LANES elements, whose bounds are rounded. */
static void judge_piece(struct tally_part *part, const struct tally_block *piece, const double *low,
                        const double *high, const double *best) {
    double actual[PREFILTER_LANES];
    tally_actuals(part, piece, actual);
    for (size_t k = 0; piece->skip && k < piece->count; k++)
        actual[k] = piece->skip[k] ? NAN : actual[k]; /* So that it has no error. */
    const struct tolerance *tolerance = case_tolerance(part->tally->c, piece->tensor);
    struct prefilter_input input = {
        piece->count, low, high, best, NULL, actual, INFINITY, tolerance->kind != TOLERANCE_UNSET};
    struct filtered filtered;
    prefilter(dtype_of(part, piece->tensor), tolerance, &input, &filtered);
    tally_add_filtered(part, piece, &input, &filtered);
    for (size_t k = 0; !filtered.all_cleared && k < piece->count; k++)
        if (filtered.states[k] == LANE_SUSPECT && !(piece->skip && piece->skip[k]))
            judge_value(part, piece->tensor, piece->first + k,
                        isnan(low[k]) ? interval_of(NAN)
                                      : (struct interval){low[k], high[k], false},
                        best[k]);
}

void tally_intervals(struct tally *tally, const struct tally_block *block,
                     const struct tally_bounds *bounds) {
    struct tally_part part;
    tally_begin(tally, block->chunk, false, &part);
    double rounded_low[PREFILTER_LANES], rounded_high[PREFILTER_LANES];
    for (size_t done = 0; done < block->count; done += PREFILTER_LANES) {
        struct tally_block piece = {block->chunk, block->tensor, block->first + done,
                                    min_u64(block->count - done, PREFILTER_LANES),
                                    block->skip ? block->skip + done : NULL};
        const double *low = bounds->low + done, *high = bounds->high + done;
        if (!bounds->is_rounded) {
            round_array(dtype_of(&part, block->tensor), low, piece.count, rounded_low);
            if (high != low)
                round_array(dtype_of(&part, block->tensor), high, piece.count, rounded_high);
            high = high == low ? rounded_low : rounded_high;
            low = rounded_low;
        }
        judge_piece(&part, &piece, low, high, bounds->best + done);
    }
    tally_end(&part);
}

void tally_add_bits(struct tally_part *part, const struct tally_block *block,
                    const void *expected) {
    enum dtype dtype = dtype_of(part, block->tensor);
    const void *actual = element_at(dtype, part->chunk->outputs[block->tensor], block->first);
    if (block->count == 0 || memcmp(actual, expected, block->count * dtypes[dtype].bytes) == 0) {
        profile_right_lanes(part, block, NULL);
        return;
    }
    bool only_counts = part->totals.mismatches > DETAILED_MISMATCHES && !dtype_is_float(dtype) &&
                       case_tolerance(part->tally->c, block->tensor)->kind == TOLERANCE_UNSET;
    for (size_t k = 0; k < block->count; k++) {
        bool differs = dtype_load(dtype, actual, k) != dtype_load(dtype, expected, k);
        if ((block->skip && block->skip[k]) || (!differs && (only_counts || !part->profiles)))
            continue;
        if (only_counts) {
            part->totals.mismatches++;
            continue;
        }
        number value = element_of(dtype, expected, k);
        judge_value(part, block->tensor, block->first + k, interval_of(value), value);
    }
}

void tally_bits(struct tally *tally, const struct tally_block *block, const void *expected) {
    struct tally_part part;
    tally_begin(tally, block->chunk, false, &part);
    tally_add_bits(&part, block, expected);
    tally_end(&part);
}

void tally_element(struct tally *tally, const struct chunk *chunk, int tensor, size_t position,
                   struct interval accepted, number best) {
    struct tally_part part;
    tally_begin(tally, chunk, false, &part);
    judge_value(&part, tensor, position, accepted, best);
    tally_end(&part);
}

const struct totals *tally_finish(const struct tally *tally, struct result *result) {
    const struct bench_case *c = tally->c;
    totals_report(c, &tally->totals, result);
    /* A case that is correctly rounded throughout has nothing to plot. A variant's profile still
     * tells where another's wrong ranges end. */
    bool has_errors = tally->totals.mismatches > 0 || tally->totals.worst.judgement.ulp > 0.5;
    for (int k = 0; k < tally->input_count && c->program && (has_errors || c->is_variant); k++)
        profile_merge(result_profile(result, c->tensors[k].name), &tally->profiles[k]);
    return &tally->totals;
}

void tally_destroy(struct tally *tally) {
    if (tally)
        pthread_mutex_destroy(&tally->lock);
    free(tally);
}
