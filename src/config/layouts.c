/* Each tensor's strides and offset. */
#include "config/builder.h"

#include "base/integer.h"

#include <math.h>
#include <string.h>

/* A number, or an expression over n and shape[k]. */
static bool read_distance(struct builder *b, const cJSON *item, int64_t *elements) {
    number value;
    if (!json_read_number(item, &value, b->err)) {
        const char *text = cJSON_GetStringValue(item);
        if (!text || (strchr(text, ',') && !strchr(text, '(')) ||
            !shape_evaluate(&b->c.shape, text, &value, b->err))
            return false;
    }
    if (!number_is_integer(value) || fabsl(value) > CONFIG_MAX_ELEMENTS)
        return error_set(b->err, ERROR_INPUT,
                         "must be a whole number of elements within the limit of 2^50, not %s",
                         number_format(value).text);
    *elements = (int64_t)value;
    return true;
}

static bool read_strides(struct builder *b, const cJSON *list, struct layout *layout) {
    if (value_length(list) != layout->shape.rank)
        return error_set(b->err, ERROR_INPUT, "the shape %s needs a list of %d, not of %d",
                         builder_shape_text(b, &layout->shape), layout->shape.rank,
                         value_length(list));
    int d = 0;
    for (const cJSON *item = value_first(list); item; item = value_next(list, item))
        if (!read_distance(b, item, &layout->strides[d++]))
            return false;
    return true;
}

static bool read_order(const cJSON *item, int rank, int *order, struct error *err) {
    /* formats.c takes the last, which is here for the message on a wrong word. */
    static const char *const words[] = {"c", "f", "swizzle128x4"};
    if (!cJSON_IsArray(item)) {
        int is_fortran;
        if (!value_word(item, "order", words, COUNT_OF(words), &is_fortran, err))
            return false;
        for (int d = 0; d < rank; d++)
            order[d] = is_fortran ? rank - 1 - d : d;
        return true;
    }
    unsigned seen = 0;
    int d = 0;
    for (const cJSON *entry = item->child; entry && d < rank; entry = entry->next, d++) {
        uint64_t dimension;
        if (!value_count(entry, 0, rank - 1, &dimension, err))
            return false;
        order[d] = (int)dimension;
        seen |= 1U << dimension;
    }
    return (value_length(item) == rank && seen == (1U << rank) - 1) ||
           error_set(err, ERROR_INPUT,
                     "list each of the tensor's %d dimensions once, from 0, slowest first", rank);
}

const char *operand_order_word(const struct operand *operand) {
    int rank = operand->implied.shape.rank;
    bool ascends = true, descends = true;
    for (int d = 0; d < rank; d++) {
        ascends &= operand->order[d] == d;
        descends &= operand->order[d] == rank - 1 - d;
    }
    return ascends ? "c" : descends ? "f" : NULL;
}

static void apply_order(const int *order, struct layout *layout) {
    struct shape in_memory = {.rank = layout->shape.rank};
    for (int d = 0; d < in_memory.rank; d++)
        in_memory.extents[d] = layout->shape.extents[order[d]];
    struct layout contiguous = layout_contiguous(&in_memory);
    for (int d = 0; d < in_memory.rank; d++)
        layout->strides[order[d]] = contiguous.strides[d];
}

/* An alias starts out exactly where the tensor that it names lies. */
static struct layout implied_layout(const struct builder *b, int t) {
    struct layout layout = layout_contiguous(&b->tensors[t].layout.shape);
    if (b->operands[t].alias < 0)
        return layout;
    const struct layout *named = &b->tensors[b->operands[t].alias].layout;
    layout.offset = named->offset;
    return shapes_equal(&named->shape, &layout.shape) ? *named : layout;
}

static bool settle_layout(struct builder *b, int t) {
    struct operand *operand = &b->operands[t];
    struct layout *layout = &b->tensors[t].layout;
    const struct setting *order = b->tensors[t].is_swizzled ? NULL : operand->settings[KEY_ORDER];
    const struct setting *strides = operand->settings[KEY_STRIDES];
    const struct setting *offset = operand->settings[KEY_OFFSET];
    if (operand->alias >= 0 && !settle_layout(b, operand->alias))
        return false;
    *layout = operand->implied = implied_layout(b, t);
    for (int d = 0; operand->row_parts > 1 && d < layout->shape.rank - 1; d++)
        layout->strides[d] *= operand->row_parts;

    if (order && !read_order(order->value, layout->shape.rank, operand->order, b->err))
        return builder_blame(b, order);
    if (order)
        apply_order(operand->order, layout);
    if (strides && !read_strides(b, strides->value, layout))
        return builder_blame(b, strides);
    if (offset && !read_distance(b, offset->value, &layout->offset))
        return builder_blame(b, offset);
    if (layout->offset < 0)
        return builder_refuse(b, offset,
                              "must be 0 or more: it leads to the lowest element used, also "
                              "under negative strides");
    if (b->c.impl == IMPL_USER && dtypes[b->tensors[t].dtype].bits < 8 && layout_origin(layout) % 2)
        return builder_refuse(
            b, operand->settings[KEY_TENSOR],
            "%s starts in the middle of a byte, where no pointer can; give it an even offset",
            b->tensors[t].name);
    if (saturating_add(layout_span(layout), (uint64_t)layout->offset) > CONFIG_MAX_ELEMENTS)
        return builder_refuse(b, operand->settings[KEY_TENSOR],
                              "spans more memory than the limit of 2^50 elements");
    return true;
}

static bool settle_layouts(struct builder *b) {
    for (int t = 0; t < b->c.tensor_count; t++)
        if (!settle_layout(b, t))
            return false;
    return true;
}

static bool is_plain_input(const struct builder *b, int t) {
    const struct operand *operand = &b->operands[t];
    return b->tensors[t].is_input && !operand->settings[KEY_ORDER] &&
           !operand->settings[KEY_STRIDES];
}

/* Whether an alias starts `part` row lengths after its owner, and leaves its strides unsaid. */
static bool has_row_part(const struct builder *b, int owner, int part) {
    const struct tensor *first = &b->tensors[owner];
    const struct shape *shape = &first->layout.shape;
    int64_t length = shape->rank > 1 ? shape->extents[shape->rank - 1] : 0;
    for (int t = 0; length > 0 && t < b->c.tensor_count; t++) {
        const struct tensor *tensor = &b->tensors[t];
        if (tensor->owner == owner && is_plain_input(b, t) && tensor->dtype == first->dtype &&
            shapes_equal(&tensor->layout.shape, shape) &&
            tensor->layout.offset == first->layout.offset + part * length)
            return true;
    }
    return false;
}

/* Inputs that start one row length apart are the parts of shared rows. Their offsets have to be
 * known before the rows can be widened. */
bool build_layouts(struct builder *b) {
    if (!settle_layouts(b))
        return false;
    bool widens = false;
    for (int t = 0; t < b->c.tensor_count; t++) {
        int *parts = &b->operands[t].row_parts;
        while (is_plain_input(b, t) && has_row_part(b, t, *parts))
            ++*parts;
        widens |= *parts > 1;
    }
    return !widens || settle_layouts(b);
}
