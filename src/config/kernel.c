/* The user's own kernel. Its expressions stay text until the device is known. */
#include "config/kernel.h"

#include "config/option_paths.h"

#include <string.h>

bool kernel_read_expression(struct builder *b, const cJSON *item, const char **text) {
    if (cJSON_IsBool(item))
        *text = cJSON_IsTrue(item) ? "1" : "0";
    else if (!value_text(item, b->arena, text, b->err))
        return false;
    text_printf(&b->kernel_texts, "%s\n", *text);
    return true;
}

/* `refused` ends with KEY_COUNT. */
static bool refuse_keys(struct builder *b, const enum key *refused, const char *reason) {
    for (; *refused != KEY_COUNT; refused++)
        if (settings_find(b->settings, *refused))
            return builder_refuse(b, settings_find(b->settings, *refused), "%s", reason);
    return true;
}

bool kernel_refuse_lack(struct builder *b, const char *lack) {
    return builder_refuse(b, settings_find(b->settings, KEY_KERNEL), "a kernel needs %s", lack);
}

static bool read_language(struct builder *b, struct user_kernel *kernel) {
    const struct setting *file = settings_find(b->settings, KEY_KERNEL_FILE);
    kernel->is_python = settings_find(b->settings, KEY_MODULE) != NULL;
    if (!file)
        return kernel->is_python ||
               kernel_refuse_lack(b, "a \"file\", such as \"add.cu\", or a Python \"module\"");
    const char *name = cJSON_GetStringValue(file->value);
    const char *extension = name ? strrchr(value_trim(name, &b->scratch), '.') : NULL;
    kernel->is_python = extension && strcmp(extension, ".py") == 0;
    return true;
}

static bool read_file(struct builder *b, struct user_kernel *kernel) {
    const struct setting *file = builder_take(b, KEY_KERNEL_FILE);
    const struct setting *module = builder_take(b, KEY_MODULE);
    if (module)
        return value_text(module->value, b->arena, &kernel->module, b->err) ||
               builder_blame(b, module);
    return value_path(file->value, b->folder, false, b->arena, &kernel->file, b->err) ||
           builder_blame(b, file);
}

static bool read_function(struct builder *b, struct user_kernel *kernel) {
    static const enum key launch_keys[] = {KEY_ENTRY, KEY_KERNEL_BLOCK, KEY_KERNEL_GRID,
                                           KEY_SHARED_BYTES, KEY_COUNT};
    const struct setting *launcher = builder_take(b, KEY_LAUNCHER);
    const struct setting *function = launcher ? launcher : builder_take(b, KEY_ENTRY);
    if (kernel->is_python && !launcher)
        return kernel_refuse_lack(b, "a \"launcher\": the name of a function in its .py file");
    if (!function)
        return kernel_refuse_lack(b, "an \"entry\": the name of its __global__ function, or a "
                                     "\"launcher\": that of a host function");
    if (launcher &&
        !refuse_keys(b, launch_keys, "a \"launcher\" chooses its own kernel and launch shape"))
        return false;
    return value_text(function->value, b->arena, launcher ? &kernel->launcher : &kernel->entry,
                      b->err) ||
           builder_blame(b, function);
}

static bool read_framework(struct builder *b, struct user_kernel *kernel) {
    if (!kernel->is_python)
        return refuse_keys(
            b, (enum key[]){KEY_FRAMEWORK, KEY_KWARGS, KEY_RETURNS, KEY_CALL, KEY_COUNT},
            "this is for a .py file");
    int framework = FRAMEWORK_TORCH;
    if (!builder_word(b, builder_take(b, KEY_FRAMEWORK), framework_names, COUNT_OF(framework_names),
                      &framework))
        return false;
    kernel->framework = (enum framework)framework;
    return refuse_keys(b, (enum key[]){KEY_INCLUDE, KEY_OPTIONS, KEY_COUNT},
                       "a .py file is not compiled");
}

static bool read_expressions(struct builder *b, enum key key, int most, const char **texts) {
    const struct setting *setting = builder_take(b, key);
    if (!setting)
        return true;
    const cJSON *list = setting->value;
    if (value_length(list) < 1 || value_length(list) > most)
        return builder_refuse(b, setting, "expected one expression%s",
                              most > 1 ? ", or a list of up to 3 dimensions" : "");
    for (const cJSON *item = value_first(list); item; item = value_next(list, item))
        if (!kernel_read_expression(b, item, texts++))
            return builder_blame(b, setting);
    return true;
}

static bool read_words(struct builder *b, enum key key, const char *const **words) {
    const struct setting *setting = builder_take(b, key);
    const cJSON *list = setting ? setting->value : NULL;
    const char **first = arena_alloc(b->arena, value_length(list) + 1, sizeof *first);
    const char **next = first;
    *words = first;
    b->bytes += value_length(list) * 8 * sizeof *next;
    for (const cJSON *item = value_first(list); item; item = value_next(list, item), next++)
        if (!(key == KEY_INCLUDE ? value_path(item, b->folder, true, b->arena, next, b->err)
                                 : value_text(item, b->arena, next, b->err)))
            return builder_blame(b, setting);
    if (key == KEY_OPTIONS)
        option_paths_anchor(first, b->folder, b->arena);
    return true;
}

bool build_kernel(struct builder *b) {
    struct user_kernel *kernel = arena_alloc(b->arena, 1, sizeof *kernel);
    b->c.kernel = b->kernel = kernel;
    return read_language(b, kernel) && read_function(b, kernel) && read_framework(b, kernel) &&
           kernel_read_call(b, kernel) && read_file(b, kernel) &&
           read_expressions(b, KEY_KERNEL_BLOCK, COUNT_OF(kernel->block), kernel->block) &&
           read_expressions(b, KEY_KERNEL_GRID, COUNT_OF(kernel->grid), kernel->grid) &&
           read_expressions(b, KEY_SHARED_BYTES, 1, &kernel->shared_bytes) &&
           read_expressions(b, KEY_OFFSET_INCREMENT, 1, &kernel->offset_increment) &&
           kernel_read_names(b, kernel) && read_words(b, KEY_INCLUDE, &kernel->include) &&
           read_words(b, KEY_OPTIONS, &kernel->options);
}
