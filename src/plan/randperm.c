/* The plan of randperm by sorting: keys, the device's sort, and a kernel that finishes the order
 * and shuffles the ties. */
#include "base/integer.h"
#include "ops/stream.h"
#include "plan/body.h"
#include "plan/skeletons.h"

enum {
    SCRATCH_ALIGNMENT = 256,
    ELEMENTS_PER_THREAD = 4,
    CELL_BITS = 11, /* A block has room for 2^11 keys. */
    /* By Chernoff's bound, a bin overflows that room with a chance below 10^-33. */
    LARGEST_MEAN_BIN = (1 << CELL_BITS) * 3 / 4,
};

struct sorting {
    struct sort_step step;
    uint64_t bins;         /* 0 where the device sorts the keys whole. */
    uint64_t keys, values; /* Where in the scratch they are, after the steps so far. */
};

static void lay_out_scratch(struct draft *draft, struct sort_step *sort) {
    sort->key_bytes = sort->end_bit <= 32 ? 4 : 8;
    sort->value_bytes = draft->wide_index ? 8 : 4;
    uint64_t key_room = round_up(sort->count * sort->key_bytes, SCRATCH_ALIGNMENT);
    uint64_t value_room = round_up(sort->count * sort->value_bytes, SCRATCH_ALIGNMENT);
    sort->sorted_keys = key_room;
    sort->values = 2 * key_room;
    sort->sorted_values = sort->values + value_room;
    draft->plan->scratch_bytes = sort->sorted_values + value_room;
}

static struct sorting choose_sorting(struct draft *draft) {
    uint64_t count = draft->c->count;
    int key_bits = stream_key_bits(draft->c);
    struct sorting sorting = {.step = {.count = count, .end_bit = key_bits}};
    /* In a bin, a run of ties costs the square of its length. */
    bool has_short_runs = key_bits >= ceil_log2(count);
    if (has_short_runs && draft->block % WARP == 0) {
        int bin_bits = ceil_log2(cdiv(count, LARGEST_MEAN_BIN));
        sorting.bins = (uint64_t)1 << bin_bits;
        sorting.step.first_bit = key_bits - bin_bits;
    }
    lay_out_scratch(draft, &sorting.step);
    sorting.keys = sorting.step.keys;
    sorting.values = sorting.step.values;
    return sorting;
}

static void emit_kernel(struct draft *draft, const char *entry, const char *function) {
    text_printf(&draft->kernels, "KERNEL %s(const Arguments a) {\n    %s(a);\n}\n\n", entry,
                function);
}

static void emit_kernels(struct draft *draft, const struct sorting *sorting) {
    const struct bench_case *c = draft->c;
    struct space space = space_of_case(c, (struct space_request){.in_logical_order = true});
    text_printf(&draft->types,
                "using Key = u%d;\nusing Shuffle = %sShuffle<Key>;\nusing Out = %s;\n"
                "using Layout = ",
                8 * sorting->step.key_bytes, case_follows_torch(c) ? "Torch" : "Native",
                draft_type(c->tensors[space.lead].dtype));
    emit_map(&draft->types, &space.walk, space.lead);
    text_add(&draft->types, ";\n");

    emit_kernel(draft, "keys", "make_keys<Key, Shuffle>");
    if (sorting->bins) {
        draft_include(draft, "randperm_bins.cuh");
        text_printf(&draft->types, "constexpr int CELL_BITS = %d;\n", CELL_BITS);
        emit_kernel(draft, "search", "find_bins<Key>");
        emit_kernel(draft, "finish", "finish_bins<Key, CELL_BITS, Shuffle, Out, Layout>");
    } else {
        draft_include(draft, "randperm_runs.cuh");
        emit_kernel(draft, "ties", "shuffle_ties<Key, Shuffle, Out, Layout>");
    }
}

static struct pointer_slot in_scratch(uint64_t position) {
    return (struct pointer_slot){.operand = OPERAND_SCRATCH, .displacement = (int64_t)position};
}

static void add_launch(struct draft *draft, const struct sorting *sorting, const char *entry,
                       uint64_t blocks, const struct torch_piece *piece) {
    const struct sort_step *sort = &sorting->step;
    const struct pointer_slot pointers[] = {
        {.operand = 0},
        in_scratch(sorting->keys),
        in_scratch(sorting->values),
        in_scratch(sort->keys), /* After the sort, this room is free for the bins' starts. */
    };
    const uint64_t key_mask = UINT64_MAX >> (64 - sort->end_bit);
    const uint64_t sizes[] = {piece->count, piece->start,  piece->threads, piece->offset,
                              key_mask,     sorting->bins, sort->first_bit};
    draft->tensor_count = COUNT_OF(pointers);
    draft->size_count = COUNT_OF(sizes);
    draft_add_launch(draft, (struct draft_launch){entry, blocks, sizes, pointers});
}

static void add_sort(struct draft *draft, struct sorting *sorting) {
    draft_add_step(draft, (struct step){.kind = STEP_SORT, .sort = sorting->step});
    sorting->keys = sorting->step.sorted_keys;
    sorting->values = sorting->step.sorted_values;
}

void plan_sorted_permutation(struct draft *draft) {
    const struct bench_case *c = draft->c;
    struct torch_piece whole = {.count = c->count};
    struct torch_layout layout = {.pieces = &whole, .piece_count = 1};
    if (case_follows_torch(c))
        layout = stream_torch_layout(c, draft->facts->resident_threads, &draft->plan->arena);

    /* On the CPU every thread pays dearly for each barrier, so the fewer the better. */
    if (draft->facts->kind == DEVICE_CPU && !c->launch.block)
        draft->block = WARP;
    struct sorting sorting = choose_sorting(draft);
    draft->plan->name = "sort";
    draft->vector = c->launch.vector ? (int)c->launch.vector : ELEMENTS_PER_THREAD;
    for (size_t k = 0; k < layout.piece_count; k++)
        draft->columns_aligned &= layout.pieces[k].start % draft->vector == 0;
    draft_bits(draft, DTYPE_U64, c->rng.seed);
    draft_bits(draft, DTYPE_U64, c->rng.offset);
    emit_kernels(draft, &sorting);

    uint64_t chunk = (uint64_t)draft->block * draft->vector;
    for (size_t k = 0; k < layout.piece_count; k++)
        add_launch(draft, &sorting, "keys", cdiv(layout.pieces[k].count, chunk), &layout.pieces[k]);
    whole.offset = layout.shuffle_offset;
    if (!sorting.bins) {
        add_sort(draft, &sorting);
        add_launch(draft, &sorting, "ties", cdiv(c->count, chunk), &whole);
        return;
    }
    if (sorting.bins > 1) {
        add_sort(draft, &sorting);
        add_launch(draft, &sorting, "search", cdiv(sorting.bins, draft->block), &whole);
    }
    add_launch(draft, &sorting, "finish", sorting.bins, &whole);
}
