#include "check/stages/passes.h"

#include "base/host_memory.h"
#include "base/integer.h"
#include "base/parallel.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

void case_values_open(struct case_values *values, const struct bench_case *c,
                      const struct tensor_reader *reader) {
    /* Each box allocates and frees several MiB, which malloc would give back and fault in again. */
    enum { KEPT_BYTES = 32 << 20 };
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES);
    *values = (struct case_values){.reader = reader};
    stages_cut(&values->stages, c);
}

void case_values_close(struct case_values *values) {
    arena_free(&values->stages.arena);
    arena_free(&values->arena);
}

struct whole_read {
    const struct tensor_reader *reader;
    int tensor, element_bytes;
    bool is_after;
    struct box box;
    char *elements;
};

static bool read_chunk(void *context, uint64_t ordinal, struct error *err) {
    const struct whole_read *read = context;
    uint64_t start = ordinal * CHUNK_ELEMENTS;
    size_t count = min_u64(CHUNK_ELEMENTS, shape_count(&read->box.shape) - start);
    return read->reader->read(read->reader->context, read->tensor, read->is_after, &read->box,
                              start, count, read->elements + start * read->element_bytes, err);
}

const void *case_values_read(struct case_values *values, int t, bool is_after, struct error *err) {
    enum { ALWAYS_FITS_BYTES = 64 << 20 };
    const struct tensor *tensor = &values->stages.c->tensors[t];
    struct whole_read read = {values->reader, t, dtypes[tensor->dtype].bytes, is_after,
                              .box.shape = tensor->layout.shape};
    uint64_t count = shape_count(&read.box.shape), bytes = count * (uint64_t)read.element_bytes;
    if (bytes > ALWAYS_FITS_BYTES && bytes > host_memory_available_bytes()) {
        error_store(err, ERROR_UNSUPPORTED,
                    "checking the subscripts of %s needs %" PRIu64 " bytes of the host's memory",
                    tensor->name, bytes);
        return NULL;
    }
    read.elements = arena_adopt(&values->arena, xrealloc(NULL, bytes + 1, 1));
    return parallel_for(cdiv(count, CHUNK_ELEMENTS), read_chunk, &read, err) ? read.elements : NULL;
}

struct box_loop {
    struct case_values *values;
    const struct grouping *owners;
    box_task *task;
    void *context;
};

static bool visit_box(void *context, uint64_t ordinal, struct error *err) {
    const struct box_loop *loop = context;
    struct box box = stages_box(&loop->values->stages, ordinal);
    struct box owned = loop->owners ? box_own_groups(&box, loop->owners) : box;
    /* Once a leniency is lacking, the work will be done again. */
    if ((loop->owners && shape_count(&owned.shape) == 0) || loop->values->lacks_leniency)
        return true;
    struct evaluation evaluation;
    bool ok = evaluation_open(&evaluation, loop->values, box, err);
    evaluation.ordinal = ordinal;
    ok = ok && loop->task(loop->context, &evaluation, err);
    evaluation_close(&evaluation);
    return ok;
}

bool for_each_box(struct case_values *values, const struct grouping *owners, box_task *task,
                  void *context, struct error *err) {
    struct box_loop loop = {values, owners, task, context};
    return parallel_for(stages_box_count(&values->stages), visit_box, &loop, err);
}

struct pass {
    int turn, first_slot, end_slot;
    struct terms *(*terms)[LENIENCIES]; /* By node. */
};

static uint64_t group_count(const struct stages *stages, int node) {
    struct shape groups = grouping_shape(&stages->cuts[node].grouping, &stages->c->shape);
    return shape_count(&groups);
}

static bool add_box(void *context, struct evaluation *e, struct error *err) {
    (void)err;
    const struct pass *pass = context;
    const struct stages *stages = &e->values->stages;
    for (int node = 0; node < stages->c->program->node_count; node++) {
        const struct cut *cut = &stages->cuts[node];
        if (cut->pass != pass->turn)
            continue;
        const struct points *groups = &evaluation_view(e, &cut->grouping)->points;
        const uint64_t *indices =
            points_indices(groups, &cut->grouping, &stages->c->shape, &e->arena);
        for (int slot = pass->first_slot; slot < pass->end_slot; slot++) {
            struct terms *own = evaluation_terms(e, node, leniency_at(slot));
#pragma omp critical(pass_terms)
            for (size_t k = 0; k < groups->count; k++)
                terms_merge(&pass->terms[node][slot][indices[k]], &cut->reduction, &own[k], false);
            free(own);
        }
    }
    return true;
}

static void keep_bounds(struct case_values *values, int node, int slot, const struct terms *terms) {
    const struct stages *stages = &values->stages;
    uint64_t count = group_count(stages, node);
    struct bound *bounds = arena_alloc(&values->arena, count, sizeof *bounds);
    for (uint64_t k = 0; k < count; k++)
        bounds[k] = terms_bound(&terms[k], &stages->cuts[node].reduction, leniency_at(slot).level,
                                terms[k].count);
    values->passed[node][slot] = bounds;
}

static bool run_passes(struct case_values *values, int first_slot, int end_slot,
                       struct error *err) {
    const struct stages *stages = &values->stages;
    int node_count = stages->c->program->node_count;
    bool ok = true;
    for (int turn = 1; ok && turn <= stages->pass_count; turn++) {
        struct arena scratch = {0};
        struct pass pass = {turn, first_slot, end_slot,
                            arena_alloc(&scratch, (size_t)node_count, sizeof *pass.terms)};
        for (int node = 0; node < node_count; node++)
            for (int slot = first_slot; stages->cuts[node].pass == turn && slot < end_slot; slot++)
                pass.terms[node][slot] =
                    arena_alloc(&scratch, group_count(stages, node), sizeof(struct terms));
        ok = for_each_box(values, NULL, add_box, &pass, err);
        for (int node = 0; ok && node < node_count; node++)
            for (int slot = first_slot; slot < end_slot && pass.terms[node][slot]; slot++)
                keep_bounds(values, node, slot, pass.terms[node][slot]);
        arena_free(&scratch);
    }
    return ok;
}

bool case_values_complete(struct case_values *values, struct error *err) {
    const struct program *program = values->stages.c->program;
    if (values->passed)
        return true;
    values->passed =
        arena_alloc(&values->arena, (size_t)program->node_count, sizeof *values->passed);
    for (int k = 0; k < program->node_count; k++) {
        int t = program->nodes[k].slot;
        if (values->stages.cuts[k].subscripts && !values->before[t] &&
            !(values->before[t] = case_values_read(values, t, false, err)))
            return false;
    }
    return run_passes(values, ACCURACY_STRICT, ACCURACY_STANDARD, err);
}

bool case_values_loosen(struct case_values *values, struct error *err) {
    const struct dtype_info *info = &dtypes[values->stages.c->dtype];
    bool may_narrow = info->kind == KIND_FLOAT && info->precision < FLT_MANT_DIG;
    values->lacks_leniency = false;
    return run_passes(values, ACCURACY_STANDARD, may_narrow ? LENIENCIES : ACCURACY_HALF, err);
}
