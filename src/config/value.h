/* Single JSON values, in the spellings that configs allow. The caller adds the place to errors. */
#pragma once

#include "base/json.h"
#include "base/memory.h"
#include "tensor/tensor.h"

/* A copy without its outer spaces. */
char *value_trim(const char *text, struct arena *arena);
/* Letter case and outer spaces aside. */
bool value_matches(const char *text, const char *word);
/* Says that `text` is no known `noun`, and names the nearest of the words. Always false. */
bool value_refuse_word(const char *text, const char *noun, const char *const *words, int count,
                       struct error *err);

/* Trimmed, and not empty. A number gives its digits. */
bool value_text(const cJSON *item, struct arena *arena, const char **text, struct error *err);
bool value_word(const cJSON *item, const char *noun, const char *const *words, int count,
                int *position, struct error *err);
bool value_dtype(const cJSON *item, enum dtype *dtype, struct error *err);
bool value_flag(const cJSON *item, bool *flag, struct error *err);
/* Takes true and false too. */
bool value_number(const cJSON *item, number *value, struct error *err);
/* A whole number in [least, most]: 1000, "4Ki", "2^28". */
bool value_count(const cJSON *item, uint64_t least, uint64_t most, uint64_t *count,
                 struct error *err);
bool value_shape(const cJSON *item, struct shape *shape, struct error *err);
/* Absolute. It must exist, as a folder or else as a plain file. */
bool value_path(const cJSON *item, const char *folder, bool is_folder, struct arena *arena,
                const char **path, struct error *err);

/* Its children, or itself where it is no list: for (it = first(x); it; it = next(x, it)). */
static inline const cJSON *value_first(const cJSON *list) {
    return list && cJSON_IsArray(list) ? list->child : list;
}

static inline const cJSON *value_next(const cJSON *list, const cJSON *item) {
    return item == list ? NULL : item->next;
}

static inline int value_length(const cJSON *list) {
    return cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 1;
}
