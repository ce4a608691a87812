/* What a stage moves, and how much it computes meanwhile. */
#include "plan/arithmetic.h"
#include "plan/stages/division.h"
#include "plan/stages/stage.h"
#include "tensor/storage.h"

/* Rough counts, as in arithmetic.c. */
enum {
    THREAD_INSTRUCTIONS = 20,   /* To find its place. */
    TEAM_INSTRUCTIONS = 15,     /* To join one reduction's values. */
    CODE_INSTRUCTIONS = 3,      /* For a quantiser's quotient, by a reciprocal that is known. */
    QUOTIENT_INSTRUCTIONS = 14, /* Any other tests its range too, which also takes registers. */
    SMALL_OUTPUT_RATIO = 64,
};

bool operand_has_every_element(const struct stage *stage, const struct stage_operand *operand) {
    for (int d = 0; d < stage->rank - (stage->kind != STAGE_GROUPS); d++)
        if (operand->blocks[d] != 1)
            return false;
    return operand->storage != NULL;
}

bool operand_is_dense(const struct stage *stage, const struct stage_operand *operand) {
    const struct stage_axis *axes = stage->axes;
    if (!operand_has_every_element(stage, operand) || operand->strides[0] != 1 ||
        (operand->storage->tensor && !storage_is_plain(operand->storage->tensor)))
        return false;
    return stage->rank == 1 || (stage->rank == 2 && axes[0].length == WHOLE_AXIS &&
                                axes[1].length == 1 && operand->strides[1] == axes[0].extent);
}

uint64_t stage_streams(const struct stage *stage) {
    uint64_t count = 0;
    for (int k = 0; k < stage->operand_count; k++)
        count +=
            operand_has_every_element(stage, &stage->operands[k]) && !stage->operands[k].is_written;
    return max_u64(count, 1);
}

uint64_t stage_moved_bytes(const struct stage *stage) {
    uint64_t bytes = 0;
    for (int k = 0; k < stage->operand_count; k++)
        if (operand_has_every_element(stage, &stage->operands[k]))
            bytes += dtypes[stage->operands[k].storage->dtype].bytes;
    return bytes;
}

bool stage_stores_elements(const struct codegen *gen, const struct stage *stage) {
    for (int k = 0; k < stage->operand_count; k++)
        if (stage->operands[k].is_written && !operand_is_constant(stage, &stage->operands[k]))
            return true;
    return stage_adds_atomically(gen, stage) ||
           (stage->writes_outputs && program_uses(gen->c->program, NODE_SCATTER));
}

bool stage_reads_again(const struct codegen *gen, const struct stage *stage) {
    int passes = stage->pass_count + stage_stores_elements(gen, stage);
    for (int k = 0; k < gen->c->program->node_count && passes == 2; k++)
        if (stage->passes[k] == 2 && online_leader(gen->c->program, k) != NO_NODE)
            return false; /* The online form needs only one. */
    return gen->c->impl == IMPL_TUNED && passes > 1;
}

/* RMSNorm in bf16 has 7 for an element's 4 bytes, and 47 for a thread. With 16 elements a thread,
 * that is (7 + 47 / 16) / 4 = 2.5. */
double stage_instructions(const struct codegen *gen, const struct stage *stage, uint64_t elements) {
    const struct program *program = gen->c->program;
    const bool *tiny_matters = find_tiny_uses(program, &gen->plan->arena);
    double per_element = 0, per_thread = THREAD_INSTRUCTIONS;
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        int count = stage->is_needed[k] ? arithmetic_instructions(gen->c, node) : 0;
        if (stage->passes[k]) {
            per_element += count;
            per_thread += TEAM_INSTRUCTIONS;
        } else if (stage->is_constant[k]) {
            per_thread += count;
        } else if (count && node->op == NODE_DIVIDE && stage->is_constant[node->arguments[1]]) {
            per_element += node->slack_ulp   ? 1
                           : tiny_matters[k] ? QUOTIENT_INSTRUCTIONS
                                             : CODE_INSTRUCTIONS;
        } else {
            per_element += count;
        }
    }
    double bytes = (double)stage_moved_bytes(stage);
    return (per_element + per_thread / (double)elements) /
           (bytes > 0 ? bytes : 2 * stage_element_bytes(gen, stage));
}

/* Column sums evict their inputs first, which leaves their small output in L2. With a larger one,
 * that costs up to 6%. */
const char *stage_eviction(const struct codegen *gen, const struct stage *stage,
                           const struct storage *storage) {
    if (!storage->tensor || !codegen_may_prioritise(gen, storage->tensor) ||
        stage->teams.uses_shared)
        return NULL;
    if (stage_stores_elements(gen, stage))
        return "EVICT_LAST";
    bool writes_little = stage->teams.is_across && stage_packs(stage) >= SMALL_OUTPUT_RATIO;
    return writes_little && !stage_reads_again(gen, stage) ? "EVICT_FIRST" : NULL;
}
