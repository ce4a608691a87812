/* The shape of a case, and of each of its tensors. */
#include "config/builder.h"

#include "base/integer.h"
#include "config/size.h"

static bool read_tensor_shape(struct builder *b, int t) {
    struct operand *operand = &b->operands[t];
    const struct setting *setting = operand->settings[KEY_TENSOR_SHAPE];
    struct shape *shape = &b->tensors[t].layout.shape, given;
    if (!setting)
        return true;
    if (!value_shape(setting->value, &given, b->err))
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

/* `values` are flat: they take the shape that the others give where their count fits it, and are
 * a vector otherwise. */
static bool infer_shape(struct builder *b) {
    bool is_known = false;
    for (int t = 0; t < b->c.tensor_count; t++)
        if (b->operands[t].has_shape && !b->tensors[t].packed_bits) {
            is_known = true;
            if (!widen_to(b, t))
                return false;
        }
    for (int t = 0; t < b->c.tensor_count; t++) {
        struct operand *operand = &b->operands[t];
        const struct setting *values = operand->settings[KEY_VALUES];
        if (!values || operand->has_shape || b->tensors[t].packed_bits)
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

static bool fit_tensor(struct builder *b, int t) {
    struct tensor *tensor = &b->tensors[t];
    struct shape *shape = &tensor->layout.shape, full = b->c.shape, both;
    if (tensor->packed_bits)
        full = (struct shape){1, {(int64_t)cdiv(b->c.count, 8)}};
    if (!b->operands[t].has_shape)
        *shape = full;
    if (shapes_equal(shape, &full))
        return true;

    const struct setting *source = shape_source(&b->operands[t]);
    const char *has = builder_shape_text(b, shape), *wanted = builder_shape_text(b, &full);
    if (tensor->is_output || tensor->packed_bits)
        return builder_refuse(b, source, "%s %s, so its shape must be %s, not %s", tensor->name,
                              tensor->is_output ? "is written" : "holds a bit for each element",
                              wanted, has);
    return (shape_broadcast(shape, &full, &both) && shapes_equal(&both, &full)) ||
           builder_refuse(b, source, "the shape %s does not broadcast to the case's %s", has,
                          wanted);
}

bool build_shapes(struct builder *b) {
    for (int t = 0; t < b->c.tensor_count; t++)
        if (!read_tensor_shape(b, t))
            return false;
    if (!read_case_shape(b))
        return false;
    b->c.count = shape_count(&b->c.shape);
    for (int t = 0; t < b->c.tensor_count; t++)
        if (!fit_tensor(b, t))
            return false;
    return true;
}
