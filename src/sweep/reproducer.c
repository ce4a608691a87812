/* A variant as a config that the user can run, made by editing the case's resolved JSON. */
#include "base/json.h"
#include "config/config.h"
#include "sweep/variant.h"
#include "tensor/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_VALUES = 1 << 12, MAX_LISTED_ROW_VALUES = 1 << 18 };

#define DELETE_KEYS(object, ...) delete_keys(object, (const char *const[]){__VA_ARGS__, NULL})

static void delete_keys(cJSON *object, const char *const *keys) {
    for (; *keys; keys++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, *keys);
}

static cJSON *member(cJSON *object, const char *key) {
    cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return item ? item : cJSON_AddObjectToObject(object, key);
}

static void add_integers(cJSON *object, const char *key, const int64_t *values, int count) {
    cJSON_AddItemToObject(object, key, json_integer_list(values, count));
}

/* An extent that follows the case's is written so, for the sake of the reproducer's own sweep. */
static void write_shape(cJSON *description, const struct tensor *tensor) {
    struct shape shape = tensor_as_declared(tensor).shape;
    cJSON *extents = cJSON_AddArrayToObject(description, "shape");
    for (int d = 0; d < shape.rank; d++) {
        const char *text = tensor->has_own_shape ? tensor->extent_texts[d] : NULL;
        cJSON_AddItemToArray(extents,
                             text ? cJSON_CreateString(text) : json_number(shape.extents[d]));
    }
}

static void write_layout(cJSON *description, const struct bench_case *c, int t) {
    const struct tensor *tensor = &c->tensors[t];
    const struct layout *layout = &tensor->layout;
    bool had_shape = cJSON_GetObjectItemCaseSensitive(description, "shape");
    DELETE_KEYS(description, "shape", "strides", "offset", tensor->is_swizzled ? NULL : "order");
    if (program_has_stages(c->program) ? had_shape : !shapes_equal(&layout->shape, &c->shape))
        write_shape(description, tensor);
    /* What an alias leaves unsaid would come from its owner. */
    bool shares_rows = tensor_shares_rows(c, t);
    if (shares_rows || !layout_is_contiguous(layout) ||
        !layout_is_contiguous(&c->tensors[c->tensors[t].owner].layout))
        add_integers(description, "strides", layout->strides, layout->shape.rank);
    if (shares_rows || layout->offset)
        json_add_number(description, "offset", layout->offset);
}

/* No number in JSON spells these. */
static bool is_nan_with_payload(enum dtype dtype, uint64_t bits) {
    return isnan(dtype_decode(dtype, bits)) && bits != dtype_encode(dtype, NAN);
}

static void start_data(cJSON *description, bool as_bits) {
    DELETE_KEYS(description, "fill", "range", "bits");
    if (as_bits)
        cJSON_AddTrueToObject(description, "bits");
}

static cJSON *element_json(enum dtype dtype, uint64_t bits, bool as_bits) {
    char hex[20];
    snprintf(hex, sizeof hex, "0x%" PRIx64, bits);
    return as_bits ? cJSON_CreateString(hex) : json_number(dtype_decode(dtype, bits));
}

/* The input's elements as the variant has them, or NULL where its description gives the same. */
static void *chosen_elements(const struct bench_case *c, int t, struct arena *arena) {
    const struct tensor *tensor = &c->tensors[t];
    size_t count = shape_count(&tensor->layout.shape), size = (size_t)dtypes[tensor->dtype].bytes;
    struct data_reader *reader = data_open(tensor, c->seed, &(struct error){0});
    if (!reader)
        return NULL;
    void *plain = arena_alloc(arena, count + 1, size), *mixed = arena_alloc(arena, count + 1, size);
    data_read(reader, 0, count, plain);
    data_close(reader);
    memcpy(mixed, plain, count * size);
    rows_overlay(c, t, 0, count, mixed);
    return tensor->data.kind == DATA_GENERATED || tensor->data.draw ||
                   memcmp(plain, mixed, count * size) != 0
               ? mixed
               : NULL;
}

/* False where there are too many. A row must be listed whole, so a reduction's list may be longer.
 */
static bool list_values(cJSON *description, const struct bench_case *c, int t,
                        struct arena *arena) {
    const struct tensor *tensor = &c->tensors[t];
    uint64_t count = shape_count(&tensor->layout.shape);
    if (count > (program_has_stages(c->program) ? MAX_LISTED_ROW_VALUES : MAX_LISTED_VALUES) ||
        layout_overlaps_itself(&tensor->layout))
        return false;
    const void *elements = chosen_elements(c, t, arena);
    if (!elements || count == 0)
        return true;
    bool as_bits = false, is_constant = true;
    for (uint64_t k = 0; k < count; k++) {
        as_bits |= is_nan_with_payload(tensor->dtype, dtype_load(tensor->dtype, elements, k));
        is_constant &=
            dtype_load(tensor->dtype, elements, k) == dtype_load(tensor->dtype, elements, 0);
    }
    start_data(description, as_bits);
    cJSON *values = is_constant ? NULL : cJSON_AddArrayToObject(description, "values");
    for (uint64_t k = 0; k < count && values; k++)
        cJSON_AddItemToArray(
            values, element_json(tensor->dtype, dtype_load(tensor->dtype, elements, k), as_bits));
    if (is_constant)
        cJSON_AddItemToObject(
            description, "fill",
            element_json(tensor->dtype, dtype_load(tensor->dtype, elements, 0), as_bits));
    return true;
}

/* False where the values cannot be listed. */
static bool write_data(cJSON *description, const struct tensor *given, const struct bench_case *c,
                       int t) {
    const struct tensor *tensor = &c->tensors[t];
    const struct data_source *data = &tensor->data;
    if (given->data.kind == DATA_FILE && !tensor->packed_bits &&
        !cJSON_HasObjectItem(description, "dtype"))
        cJSON_AddStringToObject(description, "dtype", dtypes[tensor->dtype].name);
    if (data->kind != given->data.kind)
        DELETE_KEYS(description, "file", "values", given->data.kind == DATA_FILL ? NULL : "bits");
    if (data->kind == DATA_FILL && data->is_bits) {
        uint64_t bits = (uint64_t)data->fill;
        bool as_bits = is_nan_with_payload(tensor->dtype, bits);
        start_data(description, as_bits);
        cJSON_AddItemToObject(description, "fill", element_json(tensor->dtype, bits, as_bits));
    }
    if (given->data.kind == DATA_RANGE && data->kind == DATA_RANGE && !data->follows_extent &&
        data->high != given->data.high) {
        DELETE_KEYS(description, "range");
        cJSON_AddItemToObject(description, "range",
                              json_number_list((number[]){data->low, data->high}, 2));
    }
    struct arena arena = {0};
    bool has_values =
        !tensor->is_input ||
        !(data->kind == DATA_GENERATED ||
          (data_are_drawn(data) && (data->draw || c->rows.kinds > 1U << ROW_ORDINARY))) ||
        list_values(description, c, t, &arena);
    arena_free(&arena);
    return has_values;
}

static bool write_tensor(cJSON *root, const struct bench_case *base, const struct bench_case *c,
                         int t) {
    const struct tensor *tensor = &c->tensors[t];
    const char *group_key = tensor->is_input                   ? "inputs"
                            : strcmp(tensor->name, "out") == 0 ? NULL
                                                               : "outputs";
    cJSON *group = group_key ? member(root, group_key) : root;
    bool was_listed = cJSON_GetObjectItemCaseSensitive(group, tensor->name) != NULL;
    cJSON *description = member(group, tensor->name);
    if (!tensor->packed_bits)
        write_layout(description, c, t);
    else if (c->count != base->count)
        DELETE_KEYS(description, "shape");
    bool has_values = write_data(description, &base->tensors[t], c, t);
    /* An empty description stays, since listing a name can be what makes it a tensor. */
    if (!was_listed && !description->child)
        DELETE_KEYS(group, tensor->name);
    if (group_key && !group->child)
        DELETE_KEYS(root, group_key);
    return has_values;
}

/* A config gives dropout either `p` or `keep`, never both. */
static void write_params(cJSON *root, const struct bench_case *c, const struct variant *variant) {
    for (int k = 0; k < variant->param_count; k++) {
        const struct param *param = &c->params[variant->params[k].index];
        DELETE_KEYS(member(root, "params"), param->name);
        if (strcmp(param->name, "keep") != 0)
            json_add_number(member(root, "params"), param->name, variant->params[k].value);
    }
}

static cJSON *resolved_json(const struct bench_case *c) {
    struct error err;
    cJSON *root = json_parse(c->json, strlen(c->json), &err);
    if (!root)
        abort(); /* The parser wrote it. */
    return root;
}

static bool read_config(const char *config, struct case_list *list) {
    struct error ignored;
    return config_add_text(list, config, strlen(config), "variant", NULL, &ignored);
}

bool variant_read_with_params(const struct bench_case *c, const struct variant *variant,
                              struct case_list *list) {
    cJSON *root = resolved_json(c);
    write_params(root, c, variant);
    bool ok = read_config(arena_adopt(&list->arena, json_print(root)), list);
    cJSON_Delete(root);
    return ok;
}

struct reproducer variant_reproducer(const struct constraints *constraints,
                                     const struct variant *variant, struct arena *arena) {
    const struct bench_case *base = constraints->c, c = variant_case(constraints, variant, arena);
    struct reproducer reproducer = {.id = base->id, .has_values = true};
    cJSON *root = resolved_json(base);
    DELETE_KEYS(root, "size", "shape", "description", "timing", "threshold");
    DELETE_KEYS(member(root, "expect"), "min_gb_per_s", "min_percent_of_peak");
    if (!member(root, "expect")->child)
        DELETE_KEYS(root, "expect");
    DELETE_KEYS(root, "seed");
    if (c.seed)
        json_add_number(root, "seed", c.seed);
    add_integers(root, "shape", c.shape.extents, c.shape.rank);
    for (int t = 0; t < c.tensor_count; t++)
        reproducer.has_values &= write_tensor(root, base, &c, t);
    write_params(root, &c, variant);
    reproducer.config = arena_adopt(arena, json_print(root));
    cJSON_Delete(root);

    struct case_list list = {0};
    if (read_config(reproducer.config, &list))
        reproducer.id = arena_strdup(arena, list.cases[0].id);
    case_list_free(&list);
    return reproducer;
}
