/* The names that a kernel brings of its own: macros and scratch buffers. */
#include "config/kernel.h"

#include <ctype.h>
#include <string.h>

static bool is_identifier(const char *name) {
    const char *at = name;
    while (isalpha((unsigned char)*at) || *at == '_' || (at > name && isdigit((unsigned char)*at)))
        at++;
    return at > name && !*at;
}

static bool read_define(struct builder *b, const struct setting *setting,
                        struct user_define *define) {
    cJSON value = *setting->value;
    if (!is_identifier(setting->name))
        return builder_refuse(b, setting, "a macro's name has only letters, digits and _");
    *define =
        (struct user_define){arena_strdup(b->arena, setting->name), "", setting->options != NULL};
    if (cJSON_IsNumber(&value) && value.valuestring)
        value.type = cJSON_String; /* To the compiler, 2.0 is not 2. */
    const char *text = cJSON_GetStringValue(&value);
    return (text && !*text) || kernel_read_expression(b, &value, &define->value) ||
           builder_blame(b, setting);
}

static bool read_defines(struct builder *b, struct user_kernel *kernel) {
    struct user_define *defines = arena_alloc(b->arena, b->settings->count, sizeof *defines);
    kernel->defines = defines;
    b->bytes += b->settings->count * sizeof *defines;
    for (size_t k = 0; k < b->settings->count; k++) {
        struct setting *setting = b->settings->all[k];
        if (setting->key == KEY_DEFINE &&
            !read_define(b, builder_use(setting), &defines[kernel->define_count++]))
            return false;
    }
    return true;
}

static bool read_scratch_buffer(struct builder *b, const struct setting *setting,
                                struct user_scratch *buffer) {
    const struct setting *bytes = builder_take_named(b, KEY_SCRATCH_BYTES, setting->name, false);
    const struct setting *zeroed = builder_take_named(b, KEY_SCRATCH_ZEROED, setting->name, false);
    buffer->name = arena_strdup(b->arena, setting->name);
    if (!is_identifier(setting->name))
        return builder_refuse(b, setting, "a buffer's name has only letters, digits and _");
    if (!bytes)
        return builder_refuse(b, setting, "needs \"bytes\", such as \"4 * sm_count\"");
    return (kernel_read_expression(b, bytes->value, &buffer->bytes) || builder_blame(b, bytes)) &&
           (!zeroed || value_flag(zeroed->value, &buffer->zeroed, b->err) ||
            builder_blame(b, zeroed));
}

static bool read_scratch(struct builder *b, struct user_kernel *kernel) {
    if (!builder_take(b, KEY_SCRATCH))
        return true;
    struct user_scratch *buffers = arena_alloc(b->arena, MAX_USER_SCRATCH, sizeof *buffers);
    kernel->scratch = buffers;
    for (size_t k = 0; k < b->settings->count; k++) {
        struct setting *setting = b->settings->all[k];
        if (setting->key != KEY_SCRATCH_BUFFER)
            continue;
        if (kernel->scratch_count == MAX_USER_SCRATCH)
            return builder_refuse(b, setting, "more buffers than the limit of %d",
                                  MAX_USER_SCRATCH);
        if (!read_scratch_buffer(b, builder_use(setting), &buffers[kernel->scratch_count++]))
            return false;
    }
    return true;
}

bool kernel_read_names(struct builder *b, struct user_kernel *kernel) {
    return read_defines(b, kernel) && read_scratch(b, kernel);
}

static bool is_name_taken(const struct builder *b, const char *name) {
    bool is_taken = builder_scalar(b, name) != NULL;
    for (int t = 0; t < b->c.tensor_count; t++)
        is_taken = is_taken || strcmp(b->tensors[t].name, name) == 0;
    for (int k = 0; k < b->kernel->define_count; k++)
        is_taken = is_taken || strcmp(b->kernel->defines[k].name, name) == 0;
    return is_taken;
}

bool build_check_scratch_names(struct builder *b) {
    for (int k = 0; b->kernel && k < b->kernel->scratch_count; k++) {
        const char *name = b->kernel->scratch[k].name;
        if (is_name_taken(b, name))
            return builder_refuse(b, builder_take_named(b, KEY_SCRATCH_BUFFER, name, false),
                                  "a tensor, a param or a macro has this name; choose another");
    }
    return true;
}
