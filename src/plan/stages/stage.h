/* A formula with reductions or subscripts runs as a few kernels, its stages. A stage gives each
 * group of elements to a team of threads, which makes one pass over it for each level of nested
 * reductions. What a later stage needs goes to the scratch, and is read like a bias.
 *
 * (x - mean(x)) / amax(x, axis=0) has two stages. The first finds the columns' maxima. The second
 * holds a row in registers, sums it, and stores the result. */
#pragma once

#include "base/integer.h"
#include "expr/groups.h"
#include "plan/codegen.h"

enum {
    STAGE_RANK = MAX_RANK + 1, /* One more axis numbers the parts of split groups. */
    IN_SCRATCH = -1,
    NO_NODE = -1,
};

/* The memory behind an operand. */
struct storage {
    enum dtype dtype;
    const struct tensor *tensor; /* That it holds. NULL for a reduction's results. */
    int slot;                    /* Of its address: the tensor's, or IN_SCRATCH. */
    struct growth bytes;         /* That it needs of the scratch. */
    int piece;                   /* Of the scratch. */
    uint64_t position;           /* In that piece, of the element whose coordinates are all zero. */
    int64_t origin;              /* Elements from an aligned address to that element. */
};

/* Along axis d, each run of blocks[d] elements shares one of the operand's, and those lie
 * strides[d] apart. Where it broadcasts, the block is WHOLE_AXIS and the stride is 0. */
struct stage_operand {
    int node;                /* Whose value it holds. NO_NODE for the index that draws follow. */
    struct storage *storage; /* NULL for i and index[k], whose value is the offset itself. */
    bool is_written;
    bool holds_parts;          /* A reduction's value for each part of each group. */
    struct growth part_stride; /* Of one that does. */
    int64_t blocks[STAGE_RANK], strides[STAGE_RANK];
};

struct stage_axis {
    int64_t extent;
    int64_t per_row; /* Where the number of rows is free and sets the extent; else 0. */
    int64_t length;  /* Of a group: 1, a block's, or WHOLE_AXIS. */
};

enum { NARROW_PACK_BYTES = 4 }; /* Such packs take too many instructions for each byte. */

/* How threads share the work. kernels/stages/group.cuh explains each field. */
struct teams {
    int block, vector, unroll, team, rounds;
    int least_blocks_per_sm; /* Caps the registers. 0 leaves them to the compiler. */
    bool loads_all_early;    /* Weights are loaded with the rest, and not when a pass needs them. */
    bool is_across, is_ragged, is_resident, shifts_rows, uses_shared;
};

enum stage_kind {
    STAGE_GROUPS,  /* A team takes a whole group. */
    STAGE_PARTS,   /* Groups are too few to fill the GPU, so a team takes a part of one. */
    STAGE_COMBINE, /* It reduces the results of those parts. */
};

struct stage {
    enum stage_kind kind;
    struct grouping grouping;
    unsigned skipped; /* Bit d: none of its results changes along the case's dimension d. */
    int64_t parts;    /* Of each group, unless the kind is STAGE_GROUPS. */
    bool writes_outputs;
    /* By node: the pass that finds a reduction of this stage, from 1. 0 for all other nodes. */
    int *passes;
    int pass_count;
    bool is_online; /* The two reductions of a softmax or a variance share a pass. */

    /* stage_arrange fills in the rest. */
    int rank;
    struct stage_axis axes[STAGE_RANK]; /* The fastest first. */
    struct stage_operand *operands;
    int operand_count;
    const struct stage_operand *main; /* It sets the axes' order. NULL where no tensor does. */
    bool *is_needed, *is_constant;    /* By node. The second means constant in each group. */
    struct teams teams;
};

struct stages {
    struct codegen *gen;
    const struct node_groups *groups;
    struct storage inputs[MAX_TENSORS], outputs[MAX_TENSORS];
    struct storage *results, *parts; /* Of the reductions, by node. */
    struct stage *list;
    int count;
    struct stage_source *sources; /* The kernels, in the order of their launches. */
    int source_count;
};

/* What the extent is a multiple of, for any number of rows. */
static inline int64_t axis_unit(const struct stage_axis *axis) {
    return axis->per_row ? axis->per_row : axis->extent;
}

/* A tensor's first extent, which is a constant unless rows are free. */
static inline struct growth first_extent(const struct codegen *gen, const struct tensor *tensor) {
    struct growth growth = {.step = (uint64_t)tensor->layout.shape.extents[0]};
    if (gen->rule.has_free_rows)
        tensor_growth(gen->c, tensor, &growth);
    return growth;
}

static inline bool tensor_is_scattered(const struct bench_case *c, int tensor) {
    int result = c->program->results[tensor];
    return result >= 0 && node_ops[c->program->nodes[result].op].scatters;
}

static inline bool stage_adds_atomically(const struct codegen *gen, const struct stage *stage) {
    return stage->writes_outputs && program_uses(gen->c->program, NODE_SCATTER_ADD);
}

/* scratch.c. The first comes before the cut, and the second after it. */
void scratch_describe_tensors(struct stages *stages);
void scratch_lay_out(struct stages *stages);

/* cut.c. Fills the list. */
void cut_into_stages(struct stages *stages);

/* online.c. Each gives NO_NODE for any other node. */
/* For sum(exp(x - amax(x))), the node of that maximum. */
int softmax_maximum(const struct program *program, int sum);
/* The same, or for a variance, the node of its mean. */
int online_leader(const struct program *program, int sum);
/* That node, where the two share a pass of this stage. */
int stage_online_leader(const struct program *program, const struct stage *stage, int sum);

/* arrange.c */
void stage_arrange(struct stages *stages, struct stage *stage);
/* Whether the output has anything to be written. */
bool stage_writes_tensor(const struct bench_case *c, int tensor);
/* The operand that the stage reads for a node, or NULL. */
const struct stage_operand *stage_leaf(const struct stage *stage, int node);
/* Marks what the marked nodes are computed from, up to the reductions. */
void mark_stage_arguments(const struct program *program, bool *is_marked);
/* Sets is_constant, once the groups' lengths are final. */
void stage_find_constants(const struct program *program, struct stage *stage);
bool operand_is_constant(const struct stage *stage, const struct stage_operand *operand);
/* Whether one thread stores this output for a whole group. */
bool stage_stores_by_group(const struct stage *stage, const struct stage_operand *output);

/* packs.c. The first sets the fields of `teams` that describe packs. */
void stage_choose_vector(const struct codegen *gen, struct stage *stage);
/* Whether a group has several packs along an axis, and how long its runs there are. */
bool stage_walks(const struct stage *stage, int axis);
int64_t stage_run_length(const struct stage *stage, int axis);
/* How many groups there are, with a pack of them as one, and how many packs each has. */
uint64_t stage_groups(const struct stage *stage);
uint64_t stage_packs(const struct stage *stage);
uint64_t stage_pack_bytes(const struct codegen *gen, const struct stage *stage);
/* The bits of the offsets at which the main operand's rows start. */
int64_t main_start_bits(const struct stage *stage);
/* Of the main operand, or else of the widest tensor that subscripts reach. */
int stage_element_bytes(const struct codegen *gen, const struct stage *stage);

struct lanes {
    enum { LANES_SHARED, LANES_ADJACENT, LANES_SCATTERED } kind;
    int misalignment; /* Of adjacent ones, or VARIES. */
};
struct lanes operand_lanes(const struct stage *stage, const struct stage_operand *operand);

/* traffic.c */
/* Whether the operand comes from memory or goes there, and is not reused from the cache. */
bool operand_has_every_element(const struct stage *stage, const struct stage_operand *operand);
/* Whether the elements of neighbouring groups follow each other in memory, with no gaps. */
bool operand_is_dense(const struct stage *stage, const struct stage_operand *operand);
/* How many inputs come from memory; at least 1. */
uint64_t stage_streams(const struct stage *stage);
/* That it reads and writes for each element. */
uint64_t stage_moved_bytes(const struct stage *stage);
bool stage_stores_elements(const struct codegen *gen, const struct stage *stage);
/* Whether it passes over a group's elements more than once. */
bool stage_reads_again(const struct codegen *gen, const struct stage *stage);
/* For each byte that it moves, if a thread has so many elements. */
double stage_instructions(const struct codegen *gen, const struct stage *stage, uint64_t elements);
/* The priority in L2 of what it loads from a tensor, as C++. NULL for the usual one. */
const char *stage_eviction(const struct codegen *gen, const struct stage *stage,
                           const struct storage *storage);

/* teams.c */
void stage_choose_teams(const struct codegen *gen, struct stage *stage);
/* Into how many parts its groups should be split: 1 for none. */
int64_t stage_choose_parts(const struct codegen *gen, const struct stage *stage);
uint64_t stage_blocks(const struct stage *stage);
