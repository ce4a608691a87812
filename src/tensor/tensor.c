/* How a tensor's elements line up with those of its case. */
#include "tensor/tensor.h"

const char *const tie_rule_names[TIE_RULE_COUNT] = {"nearest", "ties_away", "ties_toward_zero"};

static struct grouping blocks_of(const struct tensor *tensor) {
    return tensor_has_blocks(tensor) ? tensor->blocks : grouping_single();
}

struct grouping tensor_grouping(const struct tensor *tensor, const struct shape *shape) {
    struct grouping grouping = blocks_of(tensor);
    struct shape full = grouping_shape(&grouping, shape);
    const struct shape *own = &tensor->layout.shape;
    int missing = shape->rank - own->rank;
    for (int d = 0; d < shape->rank && !tensor->packed_bits; d++)
        if (d < missing || own->extents[d - missing] != full.extents[d])
            grouping.lengths[d] = WHOLE_AXIS;
    return grouping;
}

struct layout tensor_expand(const struct tensor *tensor, const struct shape *shape) {
    if (tensor->has_own_shape)
        return tensor->layout;
    struct grouping blocks = blocks_of(tensor);
    struct shape full = grouping_shape(&blocks, shape);
    return layout_expand(&tensor->layout, &full);
}

struct layout tensor_as_declared(const struct tensor *tensor) {
    const struct layout *layout = &tensor->layout;
    struct layout declared = {.offset = layout->offset};
    for (int d = 0; d < layout->shape.rank; d++)
        if (!(tensor->squeezed >> d & 1)) {
            declared.strides[declared.shape.rank] = layout->strides[d];
            declared.shape.extents[declared.shape.rank++] = layout->shape.extents[d];
        }
    return declared;
}
