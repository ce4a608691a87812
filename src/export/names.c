/* Names that C, C++ and file systems all take. */
#include "export/kernel.h"

#include <ctype.h>
#include <search.h>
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
    " args b8 bits_as blocks cdiv context convert draws elementwise flat_blocks is_aligned lane "
    "launch"
    " look_up round_stochastically rows set_value splat status table tabulate tiled_blocks"
    " slab convert_overflowing divide_by_uniform divide_for_codes divide_nearly group in_shared "
    "launch_stage online_softmax pack positions "
    "reciprocal_of"
    " stage_blocks sum_of_magnitudes times view ";

/* The generated code numbers these. */
static const char *const numbered_words[] = {"copy",      "input", "kept",  "loaded",
                                             "packs",     "pad",   "parts", "reciprocal",
                                             "reduction", "stage", "v"};

static bool is_numbered(const char *name) {
    for (size_t k = 0; k < COUNT_OF(numbered_words); k++) {
        size_t length = strlen(numbered_words[k]);
        if (starts_with(name, numbered_words[k]) && name[length] &&
            !name[length + strspn(name + length, "0123456789")])
            return true;
    }
    return false;
}

static bool is_taken(const char *name, struct arena *arena) {
    enum dtype dtype;
    size_t length = strlen(name);
    /* Our types and constants, and most macros, start with a capital or an underscore. */
    bool is_reserved = (isupper((unsigned char)name[0]) && length > 1) || name[0] == '_' ||
                       starts_with(name, "cuda") || starts_with(name, "rows_of_") ||
                       (length > 2 && strcmp(name + length - 2, "_t") == 0);
    return is_numbered(name) || is_reserved || dtype_from_name(name, &dtype) ||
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

struct name_use {
    const char *name;
    size_t count;
};

/* Some file systems ignore letter case. */
static int by_name(const void *left, const void *right) {
    const struct name_use *a = left, *b = right;
    return strcasecmp(a->name, b->name);
}

/* Finds the name's count in a tree of tsearch's, where a new one starts at 0. */
static size_t *count_of(void **tree, const char *name, struct arena *arena) {
    struct name_use *use = arena_alloc(arena, 1, sizeof *use);
    use->name = name;
    struct name_use **found = (struct name_use **)tsearch(use, tree, by_name);
    if (!found)
        exit_out_of_memory();
    return &(*found)->count;
}

static void leave_to_arena(void *use) {
    (void)use;
}

const char **export_names(const struct case_list *list, struct arena *arena) {
    const char **names = arena_alloc(arena, list->count, sizeof *names);
    void *bases = NULL, *stems = NULL, *taken = NULL;
    for (size_t k = 0; k < list->count; k++) {
        names[k] = list->cases[k].impl == IMPL_TUNED ? base_name(&list->cases[k], arena) : "";
        ++*count_of(&bases, names[k], arena);
    }
    for (size_t k = 0; k < list->count; k++) {
        const char *stem = names[k];
        if (*count_of(&bases, stem, arena) > 1)
            stem = arena_printf(arena, "%s_%s", stem, dtypes[list->cases[k].dtype].name);
        size_t *copy = count_of(&stems, stem, arena);
        do
            names[k] = ++*copy == 1 ? stem : arena_printf(arena, "%s_%zu", stem, *copy);
        while (++*count_of(&taken, names[k], arena) > 1);
    }
    tdestroy(bases, leave_to_arena);
    tdestroy(stems, leave_to_arena);
    tdestroy(taken, leave_to_arena);
    return names;
}
