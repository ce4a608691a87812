/* A stage's packs: how long they are, how many a group has, and how each operand's lanes lie. */
#include "plan/stages/stage.h"

enum {
    LEAST_SHIFTED_PACKS = 64,
    FEW_LANES = 4,
    SHORT_COLUMN = 32, /* Up to there, single floats are as fast. */
};

bool stage_walks(const struct stage *stage, int axis) {
    return stage->kind == STAGE_COMBINE ? axis == stage->rank - 1 : stage->axes[axis].length != 1;
}

int64_t stage_run_length(const struct stage *stage, int axis) {
    const struct stage_axis *own = &stage->axes[axis];
    return own->length == WHOLE_AXIS       ? own->extent
           : axis == 0 && own->length == 1 ? stage->teams.vector
                                           : own->length;
}

uint64_t stage_groups(const struct stage *stage) {
    uint64_t groups = 1;
    for (int d = 0; d < stage->rank; d++)
        if (stage->axes[d].length != WHOLE_AXIS)
            groups *= cdiv(stage->axes[d].extent, stage_run_length(stage, d));
    return groups;
}

uint64_t stage_packs(const struct stage *stage) {
    const struct teams *teams = &stage->teams;
    uint64_t packs = 1;
    for (int d = 0; d < stage->rank; d++) {
        uint64_t length = stage_run_length(stage, d);
        if (stage_walks(stage, d))
            packs *=
                d ? length : cdiv(length + teams->shifts_rows * (teams->vector - 1), teams->vector);
    }
    return packs;
}

/* The bits of the offsets at which an operand's rows start, less those of `other`. */
static int64_t row_start_bits(const struct stage *stage, const struct stage_operand *operand,
                              const struct stage_operand *other) {
    int64_t bits = 0;
    for (int d = 1; d < stage->rank; d++)
        bits |= !other                                   ? operand->strides[d]
                : operand->blocks[d] == other->blocks[d] ? operand->strides[d] - other->strides[d]
                                                         : operand->strides[d] | other->strides[d];
    return bits;
}

static int64_t block_start_bits(const struct stage *stage) {
    int64_t length = stage->axes[0].length;
    return length == 1 || length == WHOLE_AXIS ? 0 : length;
}

int64_t main_start_bits(const struct stage *stage) {
    return stage->main->storage->origin | row_start_bits(stage, stage->main, NULL);
}

static bool has_runs(const struct stage_operand *operand) {
    const struct tensor *tensor = operand->storage ? operand->storage->tensor : NULL;
    return operand->blocks[0] == 1 && operand->strides[0] == 1 && !(tensor && tensor->is_swizzled);
}

struct lanes operand_lanes(const struct stage *stage, const struct stage_operand *operand) {
    const struct teams *teams = &stage->teams;
    int64_t block = operand->blocks[0], length = stage->axes[0].length, mask = teams->vector - 1;
    bool starts_anywhere = teams->shifts_rows || block_start_bits(stage) & mask;
    if (teams->vector == 1 || block == WHOLE_AXIS || (length > 1 && block % length == 0) ||
        (!starts_anywhere && block % teams->vector == 0))
        return (struct lanes){LANES_SHARED, 0};
    if (!has_runs(operand))
        return (struct lanes){LANES_SCATTERED, 0};

    int64_t origin = operand->storage ? operand->storage->origin : 0;
    int64_t bits = block_start_bits(stage) | row_start_bits(stage, operand, NULL);
    if (teams->shifts_rows) {
        origin -= stage->main->storage->origin;
        bits = row_start_bits(stage, operand, stage->main);
    }
    return (struct lanes){LANES_ADJACENT, bits & mask ? VARIES : (int)(origin & mask)};
}

int stage_element_bytes(const struct codegen *gen, const struct stage *stage) {
    if (stage->main)
        return dtypes[stage->main->storage->dtype].bytes;
    const struct program *program = gen->c->program;
    int widest = 0;
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        if (stage->is_needed[k] && (node->op == NODE_GATHER || node_ops[node->op].scatters))
            widest = (int)max_u64(widest, dtypes[node->type].bytes);
    }
    return widest ? widest : (int)sizeof(float);
}

uint64_t stage_pack_bytes(const struct codegen *gen, const struct stage *stage) {
    return (uint64_t)stage->teams.vector * stage_element_bytes(gen, stage);
}

/* Across groups, each lane has its own accumulators and exchanges. Beyond one plain reduction, 8
 * lanes take so many registers that a softmax of columns takes 20% longer. */
static bool has_costly_lanes(const struct codegen *gen, const struct stage *stage) {
    int reductions = 0;
    for (int k = 0; k < gen->c->program->node_count; k++)
        reductions += stage->passes[k] > 0;
    return stage->axes[0].length == 1 && reductions + stage_stores_elements(gen, stage) > 1;
}

static bool stores_half_byte_runs(const struct stage *stage) {
    for (const struct stage_operand *output = stage->operands;
         output < stage->operands + stage->operand_count; output++)
        if (output->is_written && dtypes[output->storage->dtype].bits == 4 && has_runs(output))
            return true;
    return false;
}

static int longest_vector(const struct codegen *gen, const struct stage *stage) {
    if (gen->c->impl != IMPL_TUNED || stage->kind == STAGE_COMBINE)
        return 1;
    if (gen->c->launch.vector)
        return (int)gen->c->launch.vector;
    /* Atomics, like strided loads, coalesce only across a warp. */
    if (stage_adds_atomically(gen, stage) || (stage->main && !has_runs(stage->main)))
        return 1;
    int vector = WIDEST_ACCESS / stage_element_bytes(gen, stage);
    /* A quantiser to 4 bits would store only 2 or 4 bytes a pack, and take up to 15% longer. */
    bool reduces_along = stage->pass_count > 0 && stage->axes[0].length != 1;
    if (vector < WIDEST_ACCESS && reduces_along && stores_half_byte_runs(stage))
        return 2 * vector;
    return has_costly_lanes(gen, stage) && vector > FEW_LANES ? FEW_LANES : vector;
}

/* Across groups, a thread's columns stay the same in every row, so its packs cannot start early.
 * Cut from aligned loads, they still take 10 to 20% less than single elements. */
static bool wants_misaligned_packs(const struct codegen *gen, const struct stage *stage) {
    return stage->axes[0].length == 1 && stage->pass_count > 0 && stage->teams.vector < FEW_LANES &&
           stage_pack_bytes(gen, stage) <= NARROW_PACK_BYTES &&
           !stage_stores_elements(gen, stage) &&
           (stage_element_bytes(gen, stage) < (int)sizeof(float) ||
            stage_packs(stage) > SHORT_COLUMN);
}

/* In a shorter row, two partial packs cost more than short packs would. Single elements of 16 bits
 * cost so much that half the length is enough. */
static int64_t least_shifted_run(const struct codegen *gen, const struct stage *stage,
                                 int64_t starts) {
    int64_t vector = stage->teams.vector, aligned_lanes = starts & -starts;
    bool is_narrow =
        vector > FEW_LANES && aligned_lanes * stage_element_bytes(gen, stage) <= NARROW_PACK_BYTES;
    return LEAST_SHIFTED_PACKS * vector / (is_narrow ? 2 : 1);
}

/* Packs of 16 bytes where the main operand's rows are aligned for them. A long row that is not
 * starts early, and a short one gets shorter packs. */
void stage_choose_vector(const struct codegen *gen, struct stage *stage) {
    struct teams *teams = &stage->teams;
    const struct stage_operand *main = stage->main;
    uint32_t given = gen->c->launch.vector;
    int longest = teams->vector = longest_vector(gen, stage);

    int64_t extent = stage->axes[0].extent, length = stage->axes[0].length;
    int64_t run = (int64_t)min_u64(extent, length);
    int64_t starts = block_start_bits(stage);
    if (main)
        starts |= main_start_bits(stage);
    /* A lone short row gets the packs that it would have among others. */
    int64_t among_others = starts | (length == WHOLE_AXIS ? axis_unit(&stage->axes[0]) : 0);
    bool is_long = run >= least_shifted_run(gen, stage, among_others);
    teams->shifts_rows = is_long && main && has_runs(main) && starts % teams->vector != 0;
    starts = is_long ? starts : among_others;
    while (!given && !teams->shifts_rows && starts % teams->vector != 0)
        teams->vector /= 2;
    if (!given && longest >= FEW_LANES && wants_misaligned_packs(gen, stage))
        teams->vector = FEW_LANES;
    teams->is_ragged = teams->shifts_rows ||
                       (axis_unit(&stage->axes[0]) | block_start_bits(stage)) % teams->vector != 0;
}
