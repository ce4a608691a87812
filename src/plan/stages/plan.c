/* The plan of a formula with reductions or subscripts: its kernels and their launches. */
#include "base/integer.h"
#include "base/list.h"
#include "plan/planners.h"
#include "plan/stages/source.h"
#include "tensor/storage.h"

bool case_needs_stages(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++)
        if (!c->tensors[t].packed_bits && !storage_is_plain(&c->tensors[t]))
            return true;
    return program_has_stages(c->program);
}

struct stage_source *add_source(struct stages *stages, const char *entry) {
    struct stage_source *source =
        LIST_ADD(&stages->gen->plan->arena, stages->sources, stages->source_count);
    *source = (struct stage_source){.stages = stages, .gen = stages->gen, .entry = entry};
    return source;
}

static int block_of(const struct stage_source *source) {
    return source->stage ? source->stage->teams.block : DEFAULT_BLOCK;
}

void declare_stage_kernel(const struct stage_source *source) {
    struct codegen *gen = source->gen;
    int block = block_of(source), team = source->stage ? source->stage->teams.team : 1;
    text_printf(&gen->kernels, "%s__global__ void ", gen->is_exported ? "" : "extern \"C\" ");
    if (team > block)
        text_printf(&gen->kernels, "CLUSTER_OF(%d) ", team / block);
    text_printf(&gen->kernels, "LAUNCH_BOUNDS(%d, %d) %s(const Arguments args) {\n", block,
                source->stage ? source->stage->teams.least_blocks_per_sm : 0, source->entry);
    const struct stages *stages = source->stages;
    codegen_order_kernel(gen, source == stages->sources,
                         source->stage == &stages->list[stages->count - 1]);
}

static void emit_stage_kernel(struct stages *stages, int k) {
    struct arena *arena = &stages->gen->plan->arena;
    struct stage_source *source = add_source(stages, arena_printf(arena, "stage%d", k));
    source->stage = &stages->list[k];
    source->name = arena_printf(arena, "Stage%d", k);
    source->blocks = stage_blocks(source->stage);
    emit_stage(source);
    declare_stage_kernel(source);
    text_printf(&stages->gen->kernels, "    run_stage%s<%s>(args);\n}\n\n",
                source->stage->teams.uses_shared ? "_in_shared" : "", source->name);
}

static void add_launch(struct codegen *gen, const struct stage_source *source) {
    struct pointer_slot pointers[MAX_TENSORS + 1] = {0};
    for (int t = 0; t < gen->tensor_count; t++)
        pointers[t].operand = t < gen->c->tensor_count ? t : OPERAND_SCRATCH;
    uint64_t *sizes = arena_alloc(&gen->plan->arena, gen->size_count, sizeof *sizes);
    for (int k = 0; k < source->size_count; k++)
        sizes[k] = source->sizes[k];
    gen->block = block_of(source);
    gen->rule.stages[gen->step_count] = (struct stage_rule){source->name, source->condition};
    codegen_add_launch(gen, (struct launch_call){source->entry, source->blocks, sizes, pointers});
}

static const char *plan_name(const struct stages *stages) {
    const struct stage *last = &stages->list[stages->count - 1];
    if (stages->gen->c->impl == IMPL_CLASSIC)
        return "classic";
    for (int k = 0; k < stages->count; k++)
        if (stages->list[k].kind == STAGE_PARTS)
            return "split";
    if (stages->count > 1)
        return "stages";
    if (last->pass_count == 0)
        return "indexed";
    if (last->teams.uses_shared)
        return "shared";
    return last->teams.team > last->teams.block ? "cluster"
           : last->teams.is_resident            ? "registers"
                                                : "passes";
}

void plan_stages(struct codegen *gen) {
    const struct bench_case *c = gen->c;
    struct arena *arena = &gen->plan->arena;
    size_t node_count = (size_t)c->program->node_count;
    struct stages stages = {.gen = gen,
                            .groups = groups_of(c->program, c->tensors, &c->shape, arena),
                            .results = arena_alloc(arena, node_count, sizeof *stages.results),
                            .parts = arena_alloc(arena, node_count, sizeof *stages.parts)};
    scratch_describe_tensors(&stages);
    cut_into_stages(&stages);
    scratch_lay_out(&stages);
    gen->plan->name = plan_name(&stages);
    gen->plan->is_dependent = codegen_uses_dependent_launch(gen);
    codegen_chain_kernels(gen);

    codegen_include(gen, "reduce.cuh");
    codegen_include(gen, "view.cuh");
    emit_preparations(&stages);
    for (int k = 0; k < stages.count; k++)
        emit_stage_kernel(&stages, k);

    gen->tensor_count += stages.count > 1 || gen->plan->scratch_bytes > 0;
    gen->rule.stages = arena_alloc(arena, stages.source_count, sizeof *gen->rule.stages);
    gen->size_count = 1;
    for (int k = 0; k < stages.source_count; k++)
        gen->size_count = (int)max_u64(gen->size_count, stages.sources[k].size_count);
    for (int k = 0; k < stages.source_count; k++)
        if (stages.sources[k].blocks > 0)
            add_launch(gen, &stages.sources[k]);
}
