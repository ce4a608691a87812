/* What the steps share: finding settings, and blaming them. */
#include "config/builder.h"

#include "base/suggest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct setting *builder_use(struct setting *setting) {
    if (setting)
        setting->is_taken = setting->was_used = true;
    return setting;
}

struct setting *builder_take(struct builder *b, enum key key) {
    return builder_use(settings_find(b->settings, key));
}

bool builder_same_name(const struct builder *b, const char *written, const char *name) {
    return (b->expr_text ? strcmp : strcasecmp)(written, name) == 0;
}

struct setting *builder_take_named(struct builder *b, enum key key, const char *name,
                                   bool of_output) {
    struct setting *found = NULL;
    for (size_t k = 0; k < b->settings->count; k++) {
        struct setting *setting = b->settings->all[k];
        if (setting->key != key || setting->of_output != of_output ||
            !builder_same_name(b, setting->name, name))
            continue;
        if (!found)
            found = setting;
        else if (setting->is_default && !found->is_default)
            setting->was_used = true; /* Replaced, in another letter case. */
    }
    return builder_use(found);
}

void builder_locate(struct builder *b, const struct setting *setting) {
    const char *case_place = b->settings->place;
    if (setting && setting->is_default && *case_place)
        error_prefix(b->err, "%s (for %s)", setting->place, case_place);
    else if (setting || *case_place)
        error_prefix(b->err, "%s", setting ? setting->place : case_place);
}

static bool varies(const struct builder *b, enum key key) {
    const struct setting *setting = settings_find(b->settings, key);
    return setting && setting->option_count > 1;
}

bool builder_decline(struct builder *b, struct setting *setting) {
    if (!setting || setting->was_used)
        return true;
    if (!setting->is_default && !varies(b, KEY_OP) && !varies(b, KEY_IMPL))
        return builder_blame(b, setting);
    if (!setting->refusal)
        setting->refusal = arena_strdup(b->settings->arena, b->err->message);
    return true;
}

bool builder_decline_rest(struct builder *b, enum key key, bool of_output, const char *const *names,
                          int count) {
    const char *noun = key == KEY_PARAM ? "param" : of_output ? "output" : "input";
    const char *subject = b->expr_text ? "the expression" : b->c.op->name;
    for (size_t k = 0; k < b->settings->count; k++) {
        struct setting *setting = b->settings->all[k];
        if (setting->key != key || setting->of_output != of_output || setting->was_used ||
            setting->refusal)
            continue;
        struct suggestion nearest = {.word = setting->name};
        for (int n = 0; n < count; n++)
            suggestion_offer(&nearest, names[n]);
        if (b->expr_text && (strcmp(setting->name, "i") == 0 || strcmp(setting->name, "n") == 0))
            error_store(b->err, ERROR_INPUT, "%s is built into expressions; use another name",
                        setting->name);
        else if (!nearest.best)
            error_store(b->err, ERROR_INPUT, "unused: %s has no %ss; remove it", subject, noun);
        else if (builder_same_name(b, setting->name, nearest.best))
            error_store(b->err, ERROR_INPUT, "\"%s\" is given twice; keep one", nearest.best);
        else
            error_store(b->err, ERROR_INPUT, "unused: %s has no %s \"%.60s\"; did you mean \"%s\"?",
                        subject, noun, setting->name, nearest.best);
        if (!builder_decline(b, setting))
            return false;
    }
    return true;
}

bool builder_flag(struct builder *b, enum key key, bool *flag) {
    const struct setting *setting = builder_take(b, key);
    return !setting || value_flag(setting->value, flag, b->err) || builder_blame(b, setting);
}

bool builder_word(struct builder *b, const struct setting *setting, const char *const *words,
                  int count, int *position) {
    return !setting ||
           value_word(setting->value, keys[setting->key].name, words, count, position, b->err) ||
           builder_blame(b, setting);
}

bool builder_amount(struct builder *b, const struct setting *setting, double *amount) {
    number value;
    if (!setting)
        return true;
    if (!json_read_number(setting->value, &value, b->err))
        return builder_blame(b, setting);
    *amount = (double)value;
    return (isfinite(value) && value >= 0) ||
           builder_refuse(b, setting, "must be finite and 0 or more, not %s",
                          number_format(value).text);
}

bool builder_count(struct builder *b, enum key key, uint64_t least, uint64_t most,
                   uint64_t *count) {
    const struct setting *setting = builder_take(b, key);
    return !setting || value_count(setting->value, least, most, count, b->err) ||
           builder_blame(b, setting);
}

const char *builder_join(struct builder *b, const int64_t *numbers, int count,
                         const char *between) {
    struct text text = {0};
    for (int k = 0; k < count; k++)
        text_printf(&text, "%s%" PRId64, k ? between : "", numbers[k]);
    return arena_adopt(&b->scratch, text_take(&text));
}

const char *builder_shape_text(struct builder *b, const struct shape *shape) {
    return shape->rank ? builder_join(b, shape->extents, shape->rank, "x") : "scalar";
}
