/* The plan of randperm by sorting: keys, the device's sort, and a shuffle of the ties. */
#include "base/integer.h"
#include "ops/stream.h"
#include "plan/body.h"
#include "plan/skeletons.h"

enum { SCRATCH_ALIGNMENT = 256, ELEMENTS_PER_THREAD = 4 };

static struct sort_step lay_out_scratch(struct draft *draft) {
    uint64_t count = draft->c->count;
    struct sort_step sort = {.count = count, .key_bits = stream_key_bits(draft->c)};
    sort.key_bytes = sort.key_bits <= 32 ? 4 : 8;
    sort.value_bytes = draft->wide_index ? 8 : 4;
    uint64_t key_room = round_up(count * sort.key_bytes, SCRATCH_ALIGNMENT);
    uint64_t value_room = round_up(count * sort.value_bytes, SCRATCH_ALIGNMENT);
    sort.sorted_keys = key_room;
    sort.values = 2 * key_room;
    sort.sorted_values = sort.values + value_room;
    draft->plan->scratch_bytes = sort.sorted_values + value_room;
    return sort;
}

static void emit_kernels(struct draft *draft, const struct sort_step *sort) {
    const struct bench_case *c = draft->c;
    struct space space = space_of_case(c, (struct space_request){.in_logical_order = true});
    draft_include(draft, "randperm.cuh");
    text_printf(&draft->types, "using Key = u%d;\nusing Shuffle = %sShuffle<Key>;\nusing Layout = ",
                8 * sort->key_bytes, case_follows_torch(c) ? "Torch" : "Native");
    emit_map(&draft->types, &space.walk, space.lead);
    text_add(&draft->types, ";\n");
    text_printf(
        &draft->kernels,
        "KERNEL keys(const Arguments a) {\n    make_keys<Key, Shuffle>(a);\n}\n\n"
        "KERNEL ties(const Arguments a) {\n    shuffle_ties<Key, Shuffle, %s, Layout>(a);\n}\n",
        draft_type(c->tensors[space.lead].dtype));
}

static void add_launch(struct draft *draft, const char *entry, const struct torch_piece *piece,
                       int key_bits, uint64_t keys, uint64_t values) {
    const struct pointer_slot pointers[] = {
        {.operand = 0},
        {.operand = OPERAND_SCRATCH, .displacement = (int64_t)keys},
        {.operand = OPERAND_SCRATCH, .displacement = (int64_t)values},
    };
    const uint64_t sizes[] = {piece->count, piece->start, piece->threads, piece->offset,
                              UINT64_MAX >> (64 - key_bits)};
    draft->tensor_count = COUNT_OF(pointers);
    draft->size_count = COUNT_OF(sizes);
    uint64_t blocks = cdiv(piece->count, (uint64_t)draft->block * draft->vector);
    draft_add_launch(draft, (struct draft_launch){entry, blocks, sizes, pointers});
}

void plan_sorted_permutation(struct draft *draft) {
    const struct bench_case *c = draft->c;
    struct torch_piece whole = {.count = c->count};
    struct torch_layout layout = {.pieces = &whole, .piece_count = 1};
    if (case_follows_torch(c))
        layout = stream_torch_layout(c, draft->facts->resident_threads, &draft->plan->arena);

    struct sort_step sort = lay_out_scratch(draft);
    draft->plan->name = "sort";
    draft->vector = c->launch.vector ? (int)c->launch.vector : ELEMENTS_PER_THREAD;
    for (size_t k = 0; k < layout.piece_count; k++)
        draft->columns_aligned &= layout.pieces[k].start % draft->vector == 0;
    draft_bits(draft, DTYPE_U64, c->rng.seed);
    draft_bits(draft, DTYPE_U64, c->rng.offset);
    emit_kernels(draft, &sort);

    for (size_t k = 0; k < layout.piece_count; k++)
        add_launch(draft, "keys", &layout.pieces[k], sort.key_bits, sort.keys, sort.values);
    draft_add_step(draft, (struct step){.kind = STEP_SORT, .sort = sort});
    whole.offset = layout.shuffle_offset;
    add_launch(draft, "ties", &whole, sort.key_bits, sort.sorted_keys, sort.sorted_values);
}
