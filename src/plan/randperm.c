/* The plan of randperm by sorting: keys, the device's sort, and a kernel that finishes the order
 * and shuffles the ties. */
#include "base/integer.h"
#include "ops/stream.h"
#include "plan/body.h"
#include "plan/planners.h"
#include "vendor/vendor.h"

enum {
    SCRATCH_ALIGNMENT = 256,
    ELEMENTS_PER_THREAD = 4,
    CELL_BITS = 11, /* A block has room for 2^11 keys. */
    /* By Chernoff's bound, a bin overflows that room with a chance below 10^-33. */
    LARGEST_MEAN_BIN = (1 << CELL_BITS) * 3 / 4,
};

struct sorting {
    struct sort_call step;
    uint64_t bins;         /* 0 where the device sorts the keys whole. */
    uint64_t keys, values; /* Where in the scratch they are, after the steps so far. */
};

static void lay_out_scratch(struct codegen *gen, struct sort_call *sort) {
    sort->key_bytes = sort->end_bit <= 32 ? 4 : 8;
    sort->value_bytes = gen->wide_index ? 8 : 4;
    uint64_t key_room = round_up(sort->count * sort->key_bytes, SCRATCH_ALIGNMENT);
    uint64_t value_room = round_up(sort->count * sort->value_bytes, SCRATCH_ALIGNMENT);
    sort->sorted_keys = key_room;
    sort->values = 2 * key_room;
    sort->sorted_values = sort->values + value_room;
    gen->plan->scratch_bytes = sort->sorted_values + value_room;
}

static struct sorting choose_sorting(struct codegen *gen) {
    uint64_t count = gen->c->count;
    int key_bits = stream_key_bits(gen->c);
    struct sorting sorting = {.step = {.count = count, .end_bit = key_bits}};
    /* In a bin, a run of ties costs the square of its length. */
    bool has_short_runs = key_bits >= ceil_log2(count);
    if (has_short_runs && gen->block % WARP == 0) {
        int bin_bits = ceil_log2(cdiv(count, LARGEST_MEAN_BIN));
        sorting.bins = (uint64_t)1 << bin_bits;
        sorting.step.first_bit = key_bits - bin_bits;
    }
    lay_out_scratch(gen, &sorting.step);
    sorting.keys = sorting.step.keys;
    sorting.values = sorting.step.values;
    return sorting;
}

static void emit_kernel(struct codegen *gen, const char *entry, const char *function) {
    text_printf(&gen->kernels, "extern \"C\" KERNEL %s(const Arguments a) {\n    %s(a);\n}\n\n",
                entry, function);
}

static void emit_kernels(struct codegen *gen, const struct sorting *sorting) {
    const struct bench_case *c = gen->c;
    struct space space = space_of_case(c, (struct space_request){.in_logical_order = true});
    text_printf(&gen->types,
                "using Key = u%d;\nusing Shuffle = %sShuffle<Key>;\nusing Out = %s;\n"
                "using Layout = ",
                8 * sorting->step.key_bytes, case_follows_torch(c) ? "Torch" : "Native",
                cpp_type(c->tensors[space.out].dtype));
    emit_map(&gen->types, &space.loops, space.out);
    text_add(&gen->types, ";\n");

    emit_kernel(gen, "keys", "make_keys<Key, Shuffle>");
    if (sorting->bins) {
        codegen_include(gen, "randperm_bins.cuh");
        text_printf(&gen->types, "constexpr int CELL_BITS = %d;\n", CELL_BITS);
        emit_kernel(gen, "search", "find_bins<Key>");
        emit_kernel(gen, "finish", "finish_bins<Key, CELL_BITS, Shuffle, Out, Layout>");
    } else {
        codegen_include(gen, "randperm_runs.cuh");
        emit_kernel(gen, "ties", "shuffle_ties<Key, Shuffle, Out, Layout>");
    }
}

static struct pointer_slot in_scratch(uint64_t position) {
    return (struct pointer_slot){.operand = OPERAND_SCRATCH, .displacement = (int64_t)position};
}

static void add_launch(struct codegen *gen, const struct sorting *sorting, const char *entry,
                       uint64_t blocks, const struct torch_piece *piece) {
    const struct sort_call *sort = &sorting->step;
    const struct pointer_slot pointers[] = {
        {.operand = 0},
        in_scratch(sorting->keys),
        in_scratch(sorting->values),
        in_scratch(sort->keys), /* After the sort, this room is free for the bins' starts. */
    };
    const uint64_t key_mask = UINT64_MAX >> (64 - sort->end_bit);
    const uint64_t sizes[] = {piece->count, piece->start,  piece->threads, piece->offset,
                              key_mask,     sorting->bins, sort->first_bit};
    gen->tensor_count = COUNT_OF(pointers);
    gen->size_count = COUNT_OF(sizes);
    codegen_add_launch(gen, (struct launch_call){entry, blocks, sizes, pointers});
}

static void add_sort(struct codegen *gen, struct sorting *sorting) {
    struct sort_call *call = arena_alloc(&gen->plan->arena, 1, sizeof *call);
    *call = sorting->step;
    const struct host_routine *sort =
        gen->facts->kind == DEVICE_CPU ? &sort_on_cpu : &sort_with_cub;
    codegen_add_step(
        gen, (struct step){.kind = STEP_HOST, .host = {.routine = sort, .arguments = call}});
    sorting->keys = sorting->step.sorted_keys;
    sorting->values = sorting->step.sorted_values;
}

void plan_sorted_permutation(struct codegen *gen) {
    const struct bench_case *c = gen->c;
    struct torch_piece whole = {.count = c->count};
    struct torch_layout layout = {.pieces = &whole, .piece_count = 1};
    if (case_follows_torch(c))
        layout = stream_torch_layout(c, gen->facts->resident_threads, &gen->plan->arena);

    /* On the CPU every thread pays dearly for each barrier, so the fewer the better. */
    if (gen->facts->kind == DEVICE_CPU && !c->launch.block)
        gen->block = WARP;
    struct sorting sorting = choose_sorting(gen);
    gen->plan->name = "sort";
    gen->vector = c->launch.vector ? (int)c->launch.vector : ELEMENTS_PER_THREAD;
    for (size_t k = 0; k < layout.piece_count; k++)
        gen->columns_aligned &= layout.pieces[k].start % gen->vector == 0;
    codegen_bits(gen, DTYPE_U64, c->rng.seed);
    codegen_bits(gen, DTYPE_U64, c->rng.offset);
    emit_kernels(gen, &sorting);

    uint64_t slab = (uint64_t)gen->block * gen->vector;
    for (size_t k = 0; k < layout.piece_count; k++)
        add_launch(gen, &sorting, "keys", cdiv(layout.pieces[k].count, slab), &layout.pieces[k]);
    whole.offset = layout.shuffle_offset;
    if (!sorting.bins) {
        add_sort(gen, &sorting);
        add_launch(gen, &sorting, "ties", cdiv(c->count, slab), &whole);
        return;
    }
    if (sorting.bins > 1) {
        add_sort(gen, &sorting);
        add_launch(gen, &sorting, "search", cdiv(sorting.bins, gen->block), &whole);
    }
    add_launch(gen, &sorting, "finish", sorting.bins, &whole);
}
