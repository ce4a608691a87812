/* The shape of a case, and of each of its tensors. */
#include "config/builder.h"

#include "base/integer.h"
#include "config/size.h"

#include <string.h>

/* "shape[1]" or "n / 2", as against a size such as "4Ki". */
static const char *extent_expression(const cJSON *entry) {
    const char *text = cJSON_GetStringValue(entry);
    uint64_t extent;
    bool is_size = value_count(entry, 0, UINT64_MAX, &extent, &(struct error){0});
    return text && !is_size && (strstr(text, "shape") || strchr(text, 'n')) ? text : NULL;
}

static bool has_extent_expression(const cJSON *list) {
    for (const cJSON *entry = value_first(list); entry; entry = value_next(list, entry))
        if (extent_expression(entry))
            return true;
    return false;
}

static bool read_extents(struct builder *b, const cJSON *list, struct tensor *tensor,
                         struct shape *shape) {
    if (!has_extent_expression(list) || value_length(list) > MAX_RANK)
        return value_shape(list, shape, b->err);
    struct tensor written = {.has_own_shape = true};
    int d = 0;
    for (const cJSON *entry = value_first(list); entry; entry = value_next(list, entry), d++) {
        const char *text = extent_expression(entry);
        uint64_t extent = 0;
        if (!text && !value_count(entry, 0, CONFIG_MAX_ELEMENTS, &extent, b->err))
            return error_wrap(b->err, "dimension %d", d);
        written.extent_texts[d] = tensor->extent_texts[d] =
            text ? arena_strdup(b->arena, text) : NULL;
        written.layout.shape.extents[written.layout.shape.rank++] = (int64_t)extent;
    }
    return case_refit_tensor(&written, NULL, &b->c.shape, shape, b->err) &&
           size_check_limit(shape, b->err);
}

static bool read_tensor_shape(struct builder *b, int t) {
    struct operand *operand = &b->operands[t];
    const struct setting *setting = operand->settings[KEY_TENSOR_SHAPE];
    struct shape *shape = &b->tensors[t].layout.shape, given;
    if (!setting)
        return true;
    if (!read_extents(b, setting->value, &b->tensors[t], &given))
        return builder_blame(b, setting);
    if (operand->has_shape && shape_count(&given) != shape_count(shape))
        return builder_refuse(b, setting, "%s does not fit the file, whose shape is %s",
                              builder_shape_text(b, &given), builder_shape_text(b, shape));
    *shape = given;
    operand->has_shape = true;
    return true;
}

static const struct setting *shape_source(const struct operand *operand) {
    const struct setting *setting = operand->settings[KEY_TENSOR_SHAPE];
    return setting ? setting : operand_setting_among(operand, KEY_FILE, KEY_VALUES);
}

static bool widen_to(struct builder *b, int t) {
    const struct shape *shape = &b->tensors[t].layout.shape;
    struct shape both;
    if (!shape_broadcast(&b->c.shape, shape, &both))
        return builder_refuse(b, shape_source(&b->operands[t]),
                              "the shape %s does not broadcast with the other tensors' %s",
                              builder_shape_text(b, shape), builder_shape_text(b, &b->c.shape));
    b->c.shape = both;
    return size_check_limit(&both, b->err) || builder_blame(b, shape_source(&b->operands[t]));
}

/* Whether its shape, where it has one, tells something of the case's. */
static bool shows_case_shape(const struct builder *b, int t) {
    return !b->tensors[t].packed_bits && !b->tensors[t].has_own_shape &&
           !b->operands[t].settings[KEY_TENSOR_BLOCK] && !b->operands[t].has_extent_expression &&
           (b->tensors[t].is_input || !b->expr || !expr_reduces(b->expr));
}

/* `values` are flat: they take the shape that the others give where their count fits it, and are
 * a vector otherwise. */
static bool infer_shape(struct builder *b) {
    bool is_known = false;
    for (int t = 0; t < b->c.tensor_count; t++)
        if (b->operands[t].has_shape && shows_case_shape(b, t)) {
            is_known = true;
            if (!widen_to(b, t))
                return false;
        }
    for (int t = 0; t < b->c.tensor_count; t++) {
        struct operand *operand = &b->operands[t];
        const struct setting *values = operand->settings[KEY_VALUES];
        if (!values || operand->has_shape || !shows_case_shape(b, t))
            continue;
        struct shape vector = {1, {value_length(values->value)}};
        bool fits = is_known && shape_count(&vector) == shape_count(&b->c.shape);
        b->tensors[t].layout.shape = fits ? b->c.shape : vector;
        operand->has_shape = is_known = true;
        if (!widen_to(b, t))
            return false;
    }
    return is_known || builder_refuse(b, NULL,
                                      "a case needs a \"size\", such as \"16Mi\", a \"shape\", or "
                                      "an input that has a shape");
}

static bool read_case_shape(struct builder *b) {
    const struct setting *size = builder_take(b, KEY_SIZE), *shape = builder_take(b, KEY_SHAPE);
    if (size)
        return size_to_shape(size->value, b->c.dtype, &b->c.shape, b->err) ||
               builder_blame(b, size);
    if (shape)
        return value_shape(shape->value, &b->c.shape, b->err) || builder_blame(b, shape);
    return infer_shape(b);
}

static bool read_blocks(struct builder *b, int t) {
    const struct setting *setting = b->operands[t].settings[KEY_TENSOR_BLOCK];
    struct tensor *tensor = &b->tensors[t];
    struct shape lengths;
    if (!setting)
        return true;
    if (!value_shape(setting->value, &lengths, b->err))
        return builder_blame(b, setting);
    if (!b->expr)
        return builder_refuse(
            b, setting, "%s takes no blocks; write an expression with rand() or randn() instead",
            b->c.op->name);
    if (tensor->has_own_shape)
        return builder_refuse(b, setting, "%s has subscripts, so give it a \"shape\" instead",
                              tensor->name);
    if (lengths.rank == 0 || lengths.rank > b->c.shape.rank || shape_count(&lengths) == 0)
        return builder_refuse(b, setting,
                              "a block is a length of 1 or more, or a list of them for the last of "
                              "the case's %d dimensions",
                              b->c.shape.rank);
    tensor->blocks = grouping_single();
    for (int d = 0; d < lengths.rank; d++)
        tensor->blocks.lengths[b->c.shape.rank - lengths.rank + d] = lengths.extents[d];
    return true;
}

/* With an element for each of the case's, or for each block. */
static struct shape full_shape(const struct builder *b, const struct tensor *tensor) {
    if (tensor->packed_bits)
        return (struct shape){1, {(int64_t)cdiv(b->c.count, 8)}};
    return tensor_has_blocks(tensor) ? grouping_shape(&tensor->blocks, &b->c.shape) : b->c.shape;
}

bool builder_broadcasts(const struct builder *b, const struct tensor *tensor) {
    struct shape full = full_shape(b, tensor), both;
    return shape_broadcast(&tensor->layout.shape, &full, &both) && shapes_equal(&both, &full);
}

static struct shape implied_shape(const struct builder *b, int t) {
    const struct operand *operand = &b->operands[t];
    const struct setting *values = operand->settings[KEY_VALUES];
    struct shape full = full_shape(b, &b->tensors[t]);
    if (operand->role.is_per_column && full.rank > 1)
        return (struct shape){1, {full.extents[full.rank - 1]}};
    if (b->tensors[t].has_own_shape && values &&
        (uint64_t)value_length(values->value) != b->c.count)
        return (struct shape){1, {value_length(values->value)}};
    return full;
}

/* A formula's outputs are fitted once it has been compiled. */
static bool fit_tensor(struct builder *b, int t) {
    struct tensor *tensor = &b->tensors[t];
    struct operand *operand = &b->operands[t];
    struct shape *shape = &tensor->layout.shape, full = full_shape(b, tensor);
    operand->implied_shape = implied_shape(b, t);
    if (!operand->has_shape)
        *shape = operand->implied_shape;
    if (shapes_equal(shape, &full) || tensor->has_own_shape || (b->expr && !tensor->is_input))
        return true;

    const struct setting *source = shape_source(operand);
    const char *has = builder_shape_text(b, shape), *wanted = builder_shape_text(b, &full);
    if (!tensor->is_input || tensor->packed_bits)
        return builder_refuse(b, source, "%s %s, so its shape must be %s, not %s", tensor->name,
                              tensor->is_output ? "is written" : "holds a bit for each element",
                              wanted, has);
    return builder_broadcasts(b, tensor) ||
           builder_refuse(b, source, "the shape %s does not broadcast to the case's %s%s", has,
                          tensor_has_blocks(tensor) ? "blocks, " : "", wanted);
}

bool build_shapes(struct builder *b) {
    for (int t = 0; t < b->c.tensor_count; t++) {
        struct operand *operand = &b->operands[t];
        const struct setting *setting = operand->settings[KEY_TENSOR_SHAPE];
        operand->has_extent_expression = setting && has_extent_expression(setting->value);
        if (!operand->has_extent_expression && !read_tensor_shape(b, t))
            return false;
    }
    if (!read_case_shape(b))
        return false;
    b->c.count = shape_count(&b->c.shape);
    for (int t = 0; t < b->c.tensor_count; t++)
        if ((b->operands[t].has_extent_expression && !read_tensor_shape(b, t)) ||
            !read_blocks(b, t) || !fit_tensor(b, t))
            return false;
    return true;
}

static void follow(struct builder *b, int t, int own, int dimension) {
    struct tensor *tensor = &b->tensors[t];
    if (!tensor->extent_texts[own] &&
        tensor->layout.shape.extents[own] == b->c.shape.extents[dimension])
        tensor->extent_texts[own] = arena_printf(b->arena, "shape[%d]", dimension);
}

/* A subscripted tensor with no shape of its own keeps the case's. In table[ids, index[1]], so does
 * the table's row length, if the two are equal. */
void build_following_extents(struct builder *b) {
    const struct program *program = b->c.program;
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        if (node->op != NODE_GATHER && !node_ops[node->op].scatters)
            continue;
        const struct operand *operand = &b->operands[node->slot];
        bool is_unshaped = !operand->has_shape && !operand->settings[KEY_VALUES];
        int subscripts[MAX_RANK], count = program_subscripts(program, node, subscripts);
        for (int d = 0; d < count; d++)
            if (is_unshaped || program->nodes[subscripts[d]].op == NODE_COORDINATE)
                follow(b, node->slot, d, is_unshaped ? d : program->nodes[subscripts[d]].slot);
    }
}
