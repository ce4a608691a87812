#include "expr/groups.h"

static struct grouping leaf_constant(const struct node *node, const struct tensor *tensors,
                                     const struct shape *shape) {
    struct grouping constant = grouping_whole(shape->rank);
    if (node->op == NODE_INPUT)
        return tensor_grouping(&tensors[node->slot], shape);
    if (node->op == NODE_COORDINATE)
        constant.lengths[node->slot] = 1;
    else if (node_ops[node->op].follows_position)
        return grouping_single();
    return constant;
}

/* Along the other dimensions it is as constant as its argument. */
static struct node_groups of_reduction(const struct grouping *own,
                                       const struct node_groups *argument) {
    struct node_groups groups = {argument->constant, *own, true};
    for (int d = 0; d < MAX_RANK; d++)
        if (own->lengths[d] > 1)
            groups.constant.lengths[d] = own->lengths[d];
    return groups;
}

const struct node_groups *groups_of(const struct program *program, const struct tensor *tensors,
                                    const struct shape *shape, struct arena *arena) {
    struct node_groups *groups = arena_alloc(arena, (size_t)program->node_count, sizeof *groups);
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        struct node_groups *own = &groups[k];
        own->constant = own->reduced = grouping_whole(shape->rank);
        if (node->argument_count == 0)
            own->constant = leaf_constant(node, tensors, shape);
        for (int a = 0; a < node->argument_count; a++) {
            const struct node_groups *argument = &groups[node->arguments[a]];
            own->constant = grouping_meet(&own->constant, &argument->constant);
            own->reduced = grouping_meet(&own->reduced, &argument->reduced);
            own->has_reduction |= argument->has_reduction;
        }
        if (node_ops[node->op].reduces)
            *own = of_reduction(&program->groupings[node->slot], own);
    }
    return groups;
}

struct grouping groups_of_output(const struct node_groups *groups) {
    return groups->has_reduction && grouping_contains(&groups->constant, &groups->reduced)
               ? groups->reduced
               : grouping_single();
}

void groups_shorten_means(struct program *program, struct node *nodes,
                          const struct node_groups *groups, int rank) {
    for (struct node *node = nodes; node < nodes + program->node_count; node++) {
        if (node->op != NODE_MEAN || program->grouping_count == MAX_GROUPINGS)
            continue;
        struct grouping shorter = program->groupings[node->slot];
        for (int d = 0; d < rank; d++)
            if (groups[node->arguments[0]].constant.lengths[d] == WHOLE_AXIS)
                shorter.lengths[d] = 1;
        node->slot = 0;
        while (node->slot < program->grouping_count &&
               !groupings_equal(&program->groupings[node->slot], &shorter))
            node->slot++;
        program->groupings[node->slot] = shorter;
        program->grouping_count += node->slot == program->grouping_count;
    }
}
