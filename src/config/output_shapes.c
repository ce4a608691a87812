/* The shapes of the outputs, which follow from what the formula reduces. */
#include "config/builder.h"

#include "expr/groups.h"

static const char *groups_text(struct builder *b, const struct grouping *grouping) {
    struct shape shape = grouping_shape(grouping, &b->c.shape);
    return builder_shape_text(b, &shape);
}

/* `"shape": [8192]` for sums whose shape is 8192 x 1, as without NumPy's keepdims. */
static bool try_squeezed(struct builder *b, struct tensor *tensor, const struct grouping *groups) {
    struct tensor squeezed = *tensor;
    squeezed.blocks = *groups;
    squeezed.layout.shape = grouping_shape(groups, &b->c.shape);
    for (int d = 0; d < b->c.shape.rank; d++)
        squeezed.squeezed |= (unsigned)(groups->lengths[d] == WHOLE_AXIS) << d;
    struct layout declared = tensor_as_declared(&squeezed);
    if (!shapes_equal(&declared.shape, &tensor->layout.shape))
        return false;
    *tensor = squeezed;
    return true;
}

static bool holds_its_value(const struct builder *b, const struct tensor *tensor,
                            const struct node_groups *value) {
    struct grouping shared = tensor_grouping(tensor, &b->c.shape);
    return builder_broadcasts(b, tensor) && grouping_contains(&value->constant, &shared);
}

static bool fit_output(struct builder *b, int t, const struct node_groups *value) {
    struct tensor *tensor = &b->tensors[t];
    struct operand *operand = &b->operands[t];
    struct grouping natural = groups_of_output(value), single = grouping_single();
    struct shape natural_shape = grouping_shape(&natural, &b->c.shape);
    bool is_free = !tensor->is_input && !tensor_has_blocks(tensor);
    if (is_free)
        operand->implied_shape = natural_shape;
    if (is_free && (!operand->has_shape || shapes_equal(&tensor->layout.shape, &natural_shape))) {
        tensor->layout.shape = natural_shape;
        if (!groupings_equal(&natural, &single))
            tensor->blocks = natural;
        return true;
    }
    if ((is_free && try_squeezed(b, tensor, &natural)) || holds_its_value(b, tensor, value) ||
        (is_free && try_squeezed(b, tensor, &value->constant)))
        return true;
    const struct setting *blamed =
        operand_setting_among(operand, KEY_TENSOR_SHAPE, KEY_TENSOR_BLOCK);
    return builder_refuse(b, blamed ? blamed : operand->settings[KEY_TENSOR],
                          "%s is written, so its shape must be %s, not %s", tensor->name,
                          groups_text(b, &natural), builder_shape_text(b, &tensor->layout.shape));
}

bool build_output_shapes(struct builder *b, struct program *program, struct node *nodes) {
    const struct node_groups *groups = groups_of(program, b->tensors, &b->c.shape, &b->scratch);
    for (int t = 0; t < b->c.tensor_count; t++) {
        int result = program->results[t];
        if (result >= 0 && !node_ops[nodes[result].op].scatters &&
            !fit_output(b, t, &groups[result]))
            return false;
    }
    if (b->c.count > 0)
        groups_shorten_means(program, nodes, groups, b->c.shape.rank);
    return true;
}

/* As in NumPy, a sum of nothing is 0, a mean of nothing is NaN, and a maximum is an error. */
bool build_check_empty_groups(struct builder *b) {
    const struct program *program = b->c.program;
    for (int k = 0; program && k < program->node_count && !case_is_empty(&b->c); k++) {
        const struct node *node = &program->nodes[k];
        if (node->op != NODE_AMAX && node->op != NODE_AMIN)
            continue;
        for (int d = 0; d < b->c.shape.rank; d++)
            if (b->c.shape.extents[d] == 0 &&
                program->groupings[node->slot].lengths[d] == WHOLE_AXIS)
                return builder_refuse(b, settings_find(b->settings, KEY_EXPR),
                                      "axis %d is empty, and no elements have no %s", d,
                                      node->op == NODE_AMAX ? "maximum" : "minimum");
    }
    return true;
}
