/* How a tensor's elements are packed, and how a store rounds to them. */
#include "config/builder.h"

#include "tensor/storage.h"

#include <string.h>

static const char stochastic_word[] = "stochastic";
static const char *const overflow_words[] = {"saturate", "ieee"};
static const char *const nibble_words[] = {"low_first", "high_first"};
static const char swizzle_word[] = "swizzle128x4";

static bool read_rounding(struct builder *b, struct operand *operand, struct tensor *tensor) {
    const struct setting *setting = operand->settings[KEY_ROUNDING];
    const char *words[TIE_RULE_COUNT + 1] = {[TIE_RULE_COUNT] = stochastic_word};
    memcpy(words, tie_rule_names, sizeof tie_rule_names);
    int rounding = TIES_AS_USUAL;
    if (!builder_word(b, setting, words, COUNT_OF(words), &rounding))
        return false;
    if (setting && !tensor->is_output)
        return builder_refuse(b, setting, "%s is only read, so nothing rounds it", tensor->name);
    if (rounding != TIES_AS_USUAL && !b->expr)
        return builder_refuse(
            b, setting,
            "%s has a rounding of its own; write an expression with rand() or randn() instead",
            b->c.op->name);
    operand->is_stochastic = rounding == TIE_RULE_COUNT;
    tensor->ties = operand->is_stochastic ? TIES_AS_USUAL : (enum tie_rule)rounding;
    return true;
}

static bool read_overflow(struct builder *b, const struct operand *operand, struct tensor *tensor) {
    const struct setting *setting = operand->settings[KEY_OVERFLOW];
    int overflows = false;
    if (!builder_word(b, setting, overflow_words, COUNT_OF(overflow_words), &overflows))
        return false;
    bool is_fp8 = dtype_is_float(tensor->dtype) && dtypes[tensor->dtype].bits == 8;
    if (setting && !(is_fp8 && tensor->is_output && b->expr))
        return builder_refuse(b, setting, "only an fp8 output of a formula has this choice");
    if (overflows && operand->is_stochastic)
        return builder_refuse(b, setting, "stochastic rounding always saturates");
    tensor->overflows = overflows;
    return true;
}

static bool read_nibbles(struct builder *b, const struct operand *operand, struct tensor *tensor) {
    const struct setting *setting = operand->settings[KEY_NIBBLES];
    int is_high_first = false;
    if (!builder_word(b, setting, nibble_words, COUNT_OF(nibble_words), &is_high_first))
        return false;
    if (setting && storage_bits(tensor) != 4)
        return builder_refuse(b, setting, "%s is %s; only f4e2m1, i4 and u4 lie two to a byte",
                              tensor->name, dtypes[tensor->dtype].name);
    tensor->high_nibble_first = is_high_first;
    return true;
}

static bool read_swizzle(struct builder *b, const struct operand *operand, struct tensor *tensor) {
    const struct setting *order = operand->settings[KEY_ORDER];
    const char *word = order ? cJSON_GetStringValue(order->value) : NULL;
    tensor->is_swizzled = word && value_matches(word, swizzle_word);
    if (tensor->is_swizzled && (storage_bits(tensor) < 8 || !b->expr))
        return builder_refuse(b, order, "only a formula's scales, of a byte or more, are swizzled");
    if (tensor->is_swizzled && operand->settings[KEY_OFFSET])
        return builder_refuse(b, operand->settings[KEY_OFFSET],
                              "a swizzled tensor starts where its buffer does");
    return true;
}

/* Tensors in one buffer must agree on where an element of it lies. */
static bool check_alias(struct builder *b, const struct operand *operand, struct tensor *tensor) {
    const struct tensor *owner = &b->tensors[tensor->owner];
    if (tensor == owner)
        return true;
    if (tensor->is_swizzled || owner->is_swizzled)
        return builder_refuse(b, operand->settings[KEY_ALIAS],
                              "a swizzled tensor has a buffer to itself");
    if (storage_bits(tensor) != 4 || storage_bits(owner) != 4)
        return true;
    if (operand->settings[KEY_NIBBLES] && tensor->high_nibble_first != owner->high_nibble_first)
        return builder_refuse(b, operand->settings[KEY_NIBBLES],
                              "%s lies in the buffer of %s, so it has the same order of nibbles",
                              tensor->name, owner->name);
    tensor->high_nibble_first = owner->high_nibble_first;
    return true;
}

bool build_formats(struct builder *b) {
    for (int t = 0; t < b->c.tensor_count; t++) {
        struct operand *operand = &b->operands[t];
        struct tensor *tensor = &b->tensors[t];
        if (!read_rounding(b, operand, tensor) || !read_overflow(b, operand, tensor) ||
            !read_nibbles(b, operand, tensor) || !read_swizzle(b, operand, tensor))
            return false;
    }
    for (int t = 0; t < b->c.tensor_count; t++)
        if (!check_alias(b, &b->operands[t], &b->tensors[t]))
            return false;
    return true;
}

const enum key format_keys[FORMAT_KEY_COUNT] = {KEY_ROUNDING, KEY_OVERFLOW, KEY_NIBBLES, KEY_ORDER};

const char *builder_format_word(const struct builder *b, int t, enum key key) {
    const struct tensor *tensor = &b->tensors[t];
    if (key == KEY_ROUNDING && b->operands[t].is_stochastic)
        return stochastic_word;
    if (key == KEY_ROUNDING)
        return tensor->ties != TIES_AS_USUAL ? tie_rule_names[tensor->ties] : NULL;
    if (key == KEY_OVERFLOW)
        return tensor->overflows ? overflow_words[true] : NULL;
    if (key == KEY_NIBBLES)
        return tensor->high_nibble_first ? nibble_words[true] : NULL;
    return tensor->is_swizzled ? swizzle_word : NULL;
}
