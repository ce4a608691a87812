#include "check/random/binomial.h"

#include "base/integer.h"
#include "check/random/factorial.h"

#include <math.h>

/* Each of 128 threads takes every 128th element of a group of 1024. */
enum { GROUP_THREADS = 128, THREAD_ELEMENTS = 8, GROUP = GROUP_THREADS * THREAD_ELEMENTS };
/* PyTorch has no limit, but a chance of passing these is below 10^-30. */
enum { MAX_CHOICES = 64, MAX_DRAWS = 1024 };

/* The values that an element can take, each with the place where it leaves the thread's words. */
struct choices {
    int count;
    double values[MAX_CHOICES];
    struct torch_words after[MAX_CHOICES];
};

struct sampler {
    enum dtype dtype, working;
    double n, q;
    bool flipped;
    struct torch_words words;
    struct choices *choices;
};

/* PyTorch keeps some steps in the working type, and stores others in the dtype. */
static double worked(const struct sampler *s, double value) {
    return round_to(s->working, value);
}

static double stored(const struct sampler *s, double value) {
    value = worked(s, value);
    return s->dtype == s->working ? value : (double)dtype_round(s->dtype, value);
}

static double draw(struct sampler *s) {
    return (torch_next_word(&s->words) & 0xFFFFFF) * 0x1p-24;
}

static void offer(struct sampler *s, double k) {
    struct choices *choices = s->choices;
    if (choices->count == MAX_CHOICES)
        return;
    choices->values[choices->count] = stored(s, s->flipped ? s->n - k : k);
    choices->after[choices->count++] = s->words;
}

static void add_waiting_times(struct sampler *s) {
    const double margin = 8 * roundoff(s->working), log_miss = log1p(-s->q);
    double least = 0, most = 0;
    for (int k = 0; k < MAX_DRAWS && !(least > s->n); k++) {
        const double wait = log(draw(s)) / log_miss;
        least = worked(s, least + ceil(wait * (1 - margin)));
        most = worked(s, most + ceil(wait * (1 + margin)));
        if (most > s->n)
            offer(s, k);
    }
}

static double stirling(const struct sampler *s, double x) {
    if (x < 10)
        return worked(s, stirling_error(floor(x)));
    const double next = worked(s, x + 1), square = worked(s, next * next);
    return worked(s, (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / square) / square) / next);
}

/* ln(P(k) / P(mode)) with PyTorch's own roundings, so that only the logarithms are inexact. */
static double log_ratio(const struct sampler *s, double k, double *margin) {
    const double n = s->n, odds = stored(s, s->q / stored(s, 1 - s->q));
    const double mode = floor(stored(s, stored(s, n + 1) * s->q));
    const double past_mode = worked(s, worked(s, n - mode) + 1),
                 past_k = stored(s, stored(s, n - k) + 1);
    const double terms[] = {
        (mode + 0.5) * log(worked(s, worked(s, mode + 1) / worked(s, odds * past_mode))),
        stored(s, n + 1) * log(worked(s, past_mode / past_k)),
        (k + 0.5) * log(worked(s, worked(s, odds * past_k) / stored(s, k + 1))),
    };
    *margin = 12 * roundoff(s->working) * (fabs(terms[0]) + fabs(terms[1]) + fabs(terms[2]) + 16);
    return terms[0] + terms[1] + terms[2] + stirling(s, mode) + stirling(s, worked(s, n - mode)) -
           stirling(s, k) - stirling(s, stored(s, n - k));
}

static void reject_transformed(struct sampler *s) {
    const double mean = stored(s, s->n * s->q);
    const double spread = worked(s, sqrt(stored(s, mean * stored(s, 1 - s->q))));
    const double b = worked(s, fma(2.53, spread, 1.15));
    const double a = worked(s, fma(0.01, s->q, fma(0.0248, b, -0.0873)));
    const double centre =
        s->dtype == s->working ? fma_in(s->working, s->n, s->q, 0.5) : worked(s, mean + 0.5);
    const double squeeze = worked(s, 0.92 - 4.2 / b), alpha = worked(s, (2.83 + 5.1 / b) * spread);
    for (int attempt = 0; attempt < MAX_DRAWS; attempt++) {
        const double x = draw(s) - 0.5, v = draw(s), h = 0.5 - fabs(x);
        const double k =
            stored(s, floor(fma_in(s->working, worked(s, worked(s, 2 * a / h) + b), x, centre)));
        if (k < 0 || k > s->n)
            continue;
        double margin = 0;
        const bool squeezed = isnan(s->n) || (h >= 0.07 && v <= squeeze);
        const double lead =
            squeezed ? 1 : log_ratio(s, k, &margin) - log(v * alpha / (a / (h * h) + b));
        if (lead >= -margin)
            offer(s, k);
        if (lead >= margin)
            return;
    }
}

struct element {
    double count, prob;
    const double *actual; /* NULL outside the slice. */
    double *expected;
};

static void list_choices(const struct law *law, const struct element *element,
                         struct torch_words words, struct choices *choices) {
    struct sampler s = {law->dtype, law->working, .words = words, .choices = choices};
    const double p = worked(&s, element->prob);
    s.n = worked(&s, element->count);
    choices->count = 0;
    if (s.n <= 0 || !(p > 0 && p < 1)) {
        offer(&s, s.n <= 0 || p <= 0 ? 0 : p >= 1 ? s.n : NAN);
        return;
    }
    s.flipped = p > 0.5;
    s.q = s.flipped ? stored(&s, 1 - p) : p;
    if (stored(&s, s.n * s.q) < 10)
        add_waiting_times(&s);
    else
        reject_transformed(&s);
    if (choices->count == 0)
        offer(&s, NAN);
}

static bool fits(const struct element *element, double value) {
    return !element->actual || *element->actual == value ||
           (isnan(*element->actual) && isnan(value));
}

/* Looks for branches that fit all of a thread's elements. If `insist`, it does not give up where
 * none fits, but takes the first, so that every element gets an expected value. */
static bool follow(const struct law *law, const struct element *elements, size_t count,
                   struct torch_words words, bool insist) {
    if (count == 0)
        return true;
    struct choices choices;
    list_choices(law, elements, words, &choices);
    int taken = 0;
    while (taken < choices.count &&
           !(fits(elements, choices.values[taken]) &&
             follow(law, elements + 1, count - 1, choices.after[taken], insist)))
        taken++;
    if (taken == choices.count) {
        if (!insist)
            return false;
        taken = 0;
        follow(law, elements + 1, count - 1, choices.after[0], true);
    }
    if (elements->expected)
        *elements->expected = choices.values[taken];
    return true;
}

static double read_input(const struct law *law, struct data_reader *const readers[2], int which,
                         uint64_t index) {
    const struct tensor *tensor = &law->c->tensors[law->tensors[which]];
    const struct layout contiguous = layout_contiguous(&tensor->layout.shape);
    const struct layout seen = layout_expand(&contiguous, &law->c->shape);
    int64_t coordinates[MAX_RANK];
    uint64_t own_index = 0, element = 0;
    shape_unravel(&seen.shape, index, coordinates);
    for (int k = 0; k < seen.shape.rank; k++)
        own_index += coordinates[k] * seen.strides[k];
    data_read(readers[which], own_index, 1, &element);
    return (double)dtype_decode(tensor->dtype, element);
}

void torch_binomials(const struct law *law, const struct torch_stream *stream,
                     struct data_reader *const readers[2], const struct slice *slice,
                     double *expected) {
    for (size_t k = 0; k < slice->count; k++) {
        const struct torch_piece *piece = torch_piece_at(stream, slice->start + k);
        const uint64_t within = slice->start + k - piece->start,
                       step = within % GROUP / GROUP_THREADS;
        const bool is_threads_last = step == THREAD_ELEMENTS - 1 ||
                                     k + GROUP_THREADS >= slice->count ||
                                     within + GROUP_THREADS >= piece->count;
        if (!is_threads_last)
            continue;
        struct element elements[THREAD_ELEMENTS];
        for (uint64_t e = 0; e <= step; e++) {
            const uint64_t back = (step - e) * GROUP_THREADS, index = slice->start + k - back;
            elements[e] =
                back <= k ? (struct element){slice->params[0][k - back], slice->params[1][k - back],
                                             &slice->drawn[k - back], &expected[k - back]}
                          : (struct element){read_input(law, readers, 0, index),
                                             read_input(law, readers, 1, index), NULL, NULL};
        }
        const struct torch_words words = {
            .seed = law->c->rng.seed,
            .offset = piece->offset,
            .thread = within / GROUP * GROUP_THREADS + within % GROUP_THREADS,
        };
        if (!follow(law, elements, step + 1, words, false))
            follow(law, elements, step + 1, words, true);
    }
}
