/* Changing bytes mostly makes syntax errors. This changes the tree, to reach what lies behind. */
#include "fuzz.h"

#include "base/integer.h"
#include "base/json.h"
#include "config/keys.h"
#include "ops/op.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t count, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t most, unsigned seed);

static uint64_t draw(uint64_t *state, uint64_t below) {
    return mix64(++*state) % below;
}

static const struct op *any_op(uint64_t *state) {
    size_t count = 1;
    while (op_at(count))
        count++;
    return op_at(draw(state, count));
}

/* Walks down a random path, to a child of `*parent`, which has some. */
static cJSON *any_descendant(uint64_t *state, cJSON **parent) {
    cJSON *item = cJSON_GetArrayItem(*parent, (int)draw(state, cJSON_GetArraySize(*parent)));
    if (!item->child || draw(state, 4) == 0)
        return item;
    *parent = item;
    return any_descendant(state, parent);
}

static cJSON *any_value(uint64_t *state, cJSON *root) {
    static const char *const edges[] = {"0",
                                        "-0.0",
                                        "1",
                                        "-1",
                                        "2",
                                        "8",
                                        "0.5",
                                        "5e-324",
                                        "1e308",
                                        "4294967296",
                                        "1125899906842624",
                                        "-9223372036854775808",
                                        "18446744073709551615",
                                        "NaN",
                                        "-Infinity",
                                        "null",
                                        "true",
                                        "[]",
                                        "{}",
                                        "[0, 1]",
                                        "[1, 0]",
                                        "\"\"",
                                        "\"x\"",
                                        "\"out\"",
                                        "\"f\"",
                                        "\"bits\"",
                                        "\"n\""};
    const char *edge = edges[draw(state, COUNT_OF(edges))];
    struct error ignored;
    switch (draw(state, 6)) {
    case 0:
        return cJSON_CreateString(any_op(state)->name);
    case 1:
        return cJSON_CreateString(dtypes[draw(state, DTYPE_COUNT)].name);
    case 2:
        return cJSON_Duplicate(any_descendant(state, &root), true);
    default:
        return json_parse(edge, strlen(edge), &ignored);
    }
}

static const char *any_key(uint64_t *state) {
    const struct op *op = any_op(state);
    const char *choices[] = {keys[draw(state, KEY_COUNT)].name,
                             keys[KEY_TENSOR_DTYPE + draw(state, KEY_RANGE - KEY_TENSOR)].name,
                             op->params[draw(state, MAX_OP_PARAMS)].name, op->operands[0].name};
    const char *key = choices[draw(state, COUNT_OF(choices))];
    return key ? key : "out";
}

/* Removes an item, replaces it, or gives it a neighbour. */
static void mutate(uint64_t *state, cJSON *root) {
    cJSON *parent = root, *item = any_descendant(state, &parent);
    enum { REMOVE, REPLACE, ADD } action = draw(state, 3);
    if (action != REMOVE) {
        const char *key = action == REPLACE && item->string ? item->string : any_key(state);
        cJSON_AddItemToObject(parent, key, any_value(state, root)); /* A list ignores the key. */
    }
    if (action != ADD)
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, item));
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t most, unsigned seed) {
    uint64_t state = mix64(seed);
    struct error ignored;
    cJSON *root = draw(&state, 8) ? json_parse((const char *)bytes, count, &ignored) : NULL;
    char *text = NULL;
    if (root && root->child) {
        mutate(&state, root);
        text = json_print(root);
    }
    size_t length = text ? strlen(text) : 0;
    if (length > 0 && length < most)
        memcpy(bytes, text, length + 1);
    else
        length = LLVMFuzzerMutate(bytes, count, most);
    free(text);
    cJSON_Delete(root);
    return length;
}
