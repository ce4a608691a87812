/* Names that C, C++ and file systems all take. */
#include "export/kernel.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_NAME_BYTES = 100 };

static const char taken_words[] =
    /* C++ and its libraries' macros. */
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t"
    " char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval"
    " constexpr constinit continue decltype default delete do double dynamic_cast else enum errno"
    " explicit export extern false float for friend goto if inline int linux long mutable namespace"
    " new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast"
    " stderr stdin stdout struct switch template this thread_local throw true try typedef typeid"
    " typename typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq"
    /* What the body and the launcher use. */
    " args b8 bits_as blocks context convert draws elementwise flat_blocks is_aligned lane launch"
    " look_up round_stochastically rows set_value splat status table tabulate tiled_blocks ";

static bool is_taken(const char *name, struct arena *arena) {
    enum dtype dtype;
    size_t length = strlen(name);
    bool is_variable = name[0] == 'v' && length > 1 && strspn(name + 1, "0123456789") == length - 1;
    /* Our types and constants, and most macros, start with a capital or an underscore. */
    bool is_reserved = (isupper((unsigned char)name[0]) && length > 1) || name[0] == '_' ||
                       starts_with(name, "cuda") ||
                       (length > 2 && strcmp(name + length - 2, "_t") == 0);
    return is_variable || is_reserved || dtype_from_name(name, &dtype) ||
           strstr(taken_words, arena_printf(arena, " %s ", name));
}

const char *export_identifier(const char *name, struct arena *arena) {
    /* `new` becomes `new_`, so `new_` must move on too. */
    bool needs_suffix = is_taken(name, arena) || name[strlen(name) - 1] == '_';
    return needs_suffix ? arena_printf(arena, "%s_", name) : name;
}

/* The case's name or op, with an underscore for each run of other characters than [A-Za-z0-9]. */
static const char *base_name(const struct bench_case *c, struct arena *arena) {
    struct error ignored;
    cJSON *config = json_parse(c->json, strlen(c->json), &ignored);
    const char *given = cJSON_GetStringValue(cJSON_GetObjectItem(config, "name"));
    struct text name = {0};
    for (const char *at = given ? given : ""; *at && name.length < MAX_NAME_BYTES; at++) {
        if (!isalnum((unsigned char)*at))
            continue;
        if (name.length && !isalnum((unsigned char)at[-1]))
            text_add(&name, "_");
        text_add_bytes(&name, at, 1);
    }
    cJSON_Delete(config);
    if (!name.length)
        text_add(&name, c->op->name);
    return arena_adopt(arena, text_take(&name));
}

/* Some file systems ignore letter case. */
static size_t count_alike(const char *const *names, size_t count, const char *name) {
    size_t alike = 0;
    for (size_t k = 0; k < count; k++)
        alike += strcasecmp(names[k], name) == 0;
    return alike;
}

const char **export_names(const struct case_list *list, struct arena *arena) {
    const char **bases = arena_alloc(arena, list->count, sizeof *bases);
    const char **names = arena_alloc(arena, list->count, sizeof *names);
    for (size_t k = 0; k < list->count; k++)
        bases[k] = list->cases[k].impl == IMPL_TUNED ? base_name(&list->cases[k], arena) : "";
    for (size_t k = 0; k < list->count; k++) {
        const char *stem = bases[k];
        if (count_alike(bases, list->count, stem) > 1)
            stem = arena_printf(arena, "%s_%s", stem, dtypes[list->cases[k].dtype].name);
        names[k] = stem;
        for (size_t copy = 2; count_alike(names, k, names[k]); copy++)
            names[k] = arena_printf(arena, "%s_%zu", stem, copy);
    }
    return names;
}
