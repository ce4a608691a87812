/* What the user's code is called with, and what it returns. */
#include "config/kernel.h"

#include "ops/whole.h"

#include <string.h>

static bool read_arguments(struct builder *b, const cJSON *list,
                           const struct user_argument **arguments, int *count);

static bool read_string(struct builder *b, const cJSON *object, const char **string) {
    const cJSON *member = object->child;
    if (!member || member->next || !value_matches(member->string, "text") ||
        !cJSON_IsString(member))
        return error_set(b->err, ERROR_INPUT, "a string is written as {\"text\": \"tanh\"}");
    *string = arena_strdup(b->arena, member->valuestring);
    b->bytes += strlen(*string);
    return true;
}

static bool read_argument(struct builder *b, const cJSON *item, struct user_argument *argument) {
    if (cJSON_IsArray(item)) {
        argument->kind = ARGUMENT_LIST;
        return read_arguments(b, item, &argument->members, &argument->member_count);
    }
    if (b->kernel->is_python && cJSON_IsNull(item)) {
        argument->kind = ARGUMENT_NONE;
        return true;
    }
    if (b->kernel->is_python && cJSON_IsObject(item)) {
        argument->kind = ARGUMENT_STRING;
        return read_string(b, item, &argument->string);
    }
    argument->kind = cJSON_IsBool(item) ? ARGUMENT_BOOL : ARGUMENT_EXPRESSION;
    return kernel_read_expression(b, item, &argument->text);
}

static bool read_arguments(struct builder *b, const cJSON *list,
                           const struct user_argument **arguments, int *count) {
    struct user_argument *next = arena_alloc(b->arena, value_length(list), sizeof *next);
    *arguments = next;
    *count = value_length(list);
    b->bytes += *count * 4 * sizeof *next; /* With its text and the allocator's share. */
    for (const cJSON *item = list->child; item; item = item->next, next++)
        if (!read_argument(b, item, next))
            return false;
    return true;
}

static bool read_args(struct builder *b, struct user_kernel *kernel) {
    const struct setting *args = builder_take(b, KEY_ARGS);
    kernel->takes_inputs = !args;
    if (!args)
        return kernel->is_python ||
               kernel_refuse_lack(b, "\"args\", such as [\"x\", \"y\", \"out\", \"n\"]");
    if (!cJSON_IsArray(args->value))
        return builder_refuse(b, args, "expected a list, with an arg for each parameter");
    return read_arguments(b, args->value, &kernel->arguments, &kernel->argument_count) ||
           builder_blame(b, args);
}

static bool read_kwargs(struct builder *b, struct user_kernel *kernel) {
    size_t room = (size_t)kernel->argument_count + b->settings->count;
    if (!builder_take(b, KEY_KWARGS))
        return true;
    struct user_argument *all = arena_alloc(b->arena, room, sizeof *all);
    b->bytes += room * sizeof *all;
    for (int k = 0; k < kernel->argument_count; k++)
        all[k] = kernel->arguments[k];
    kernel->arguments = all;
    for (size_t k = 0; k < b->settings->count; k++) {
        struct setting *setting = b->settings->all[k];
        if (setting->key != KEY_KWARG)
            continue;
        struct user_argument *next = &all[kernel->argument_count++];
        next->keyword = arena_strdup(b->arena, setting->name);
        if (!read_argument(b, builder_use(setting)->value, next))
            return builder_blame(b, setting);
    }
    return true;
}

static bool read_traced_call(struct builder *b, struct user_kernel *kernel) {
    const struct setting *call = builder_take(b, KEY_CALL);
    if (!call)
        return true;
    kernel->call_json = arena_adopt(b->arena, json_print(call->value));
    b->bytes += strlen(kernel->call_json);
    return cJSON_IsObject(call->value) || builder_refuse(b, call, "expected an object in { }");
}

bool kernel_read_call(struct builder *b, struct user_kernel *kernel) {
    return read_args(b, kernel) && read_kwargs(b, kernel) && read_traced_call(b, kernel);
}

static bool read_returned_name(struct builder *b, const cJSON *item, const char **names,
                               int place) {
    const char *outputs[2 * MAX_TENSORS];
    int count = 0, chosen = 0;
    for (int t = 0; t < b->c.tensor_count; t++)
        if (b->tensors[t].is_output) {
            outputs[count++] = b->tensors[t].name;
            outputs[count++] = arena_printf(&b->scratch, "%s" WHOLE_SUFFIX, b->tensors[t].name);
        }
    const char *name = value_trim(cJSON_IsString(item) ? item->valuestring : "", &b->scratch);
    while (chosen < count && !builder_same_name(b, name, outputs[chosen]))
        chosen++;
    if (chosen == count)
        return *name ? value_refuse_word(name, "output", outputs, count, b->err)
                     : error_set(b->err, ERROR_INPUT, "expected an output's name or null");
    for (int k = 0; k < place; k++)
        if (names[k] && strcmp(names[k], outputs[chosen]) == 0)
            return error_set(b->err, ERROR_INPUT, "%s is named twice; keep one", name);
    names[place] = arena_strdup(b->arena, outputs[chosen]);
    return true;
}

bool build_returns(struct builder *b) {
    const struct setting *setting = b->kernel ? builder_take(b, KEY_RETURNS) : NULL;
    if (!setting)
        return true;
    const cJSON *list = setting->value;
    const char **names = arena_alloc(b->arena, value_length(list) + 1, sizeof *names);
    b->bytes += value_length(list) * sizeof *names;
    b->kernel->returns = names;
    for (const cJSON *item = value_first(list); item; item = value_next(list, item)) {
        int place = b->kernel->return_count++;
        if (!cJSON_IsNull(item) && !read_returned_name(b, item, names, place))
            return builder_blame(b, setting);
    }
    return true;
}
