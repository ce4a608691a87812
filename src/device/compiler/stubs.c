#include "device/compiler/stubs.h"

#include "base/list.h"
#include "device/compiler/tokens.h"
#include "device/compiler/user.h"

#include <ctype.h>
#include <stdlib.h>

/* A stub's name ends in the offset of its error in `causes`. */
#define STUB "gpuelem_stub_"

struct location {
    const char *file;
    size_t file_length;
    long line;
    const char *error; /* A line of the log. */
};

struct stubs {
    struct location *locations;
    size_t location_count;
    struct text *causes;
    struct arena arena;
};

/* Adds each line of the log that reads "FILE:LINE:..." and has this phrase. */
static void find_locations(struct stubs *stubs, const char *log, const char *phrase) {
    for (const char *at = log; (at = strstr(at, phrase)); at = strchrnul(at, '\n')) {
        const char *before = memrchr(log, '\n', (size_t)(at - log));
        const char *file = before ? before + 1 : log, *colon = file;
        while (colon < at && !(*colon == ':' && isdigit((unsigned char)colon[1])))
            colon++;
        const char *error = user_first_error(file);
        *LIST_ADD(&stubs->arena, stubs->locations, stubs->location_count) = (struct location){
            file, (size_t)(colon - file), strtol(colon + 1, NULL, 10), error ? error : file};
    }
}

static const char *error_at(const struct stubs *stubs, const struct token *token) {
    for (size_t k = 0; k < stubs->location_count && token->file; k++) {
        const struct location *at = &stubs->locations[k];
        if (at->line == token->line && strncmp(at->file, token->file, at->file_length) == 0 &&
            token->file[at->file_length] == '"')
            return at->error;
    }
    return NULL;
}

/* The body of a function or a statement, and not that of a class, a namespace or an initializer. */
static bool opens_block(const struct token *token) {
    static const char *const before[] = {")", "else", "do", "const", "noexcept", "override"};
    for (size_t k = 0; k < COUNT_OF(before) && token_is(token, "{"); k++)
        if (token_is(token - 1, before[k]))
            return true;
    return false;
}

static const char *name_stub(struct stubs *stubs, const char *error) {
    size_t offset = stubs->causes->length;
    text_printf(stubs->causes, "%.*s\n", (int)strcspn(error, "\n"), error);
    return arena_printf(&stubs->arena, STUB "%zu", offset);
}

static void replace_block(struct stubs *stubs, struct token *opening, const char *error) {
    if (starts_with(opening->start, "{ void " STUB))
        return;
    const char *stub = name_stub(stubs, error);
    tokens_erase(opening, token_partner(opening) - 1);
    opening->replacement =
        arena_printf(&stubs->arena, "{ void %s(); %s(); __builtin_trap();", stub, stub);
}

/* Outside any block, as in a member's initializer, the call that the error names is replaced. */
static void replace_call(struct stubs *stubs, struct token *name, const char *error) {
    const char *quoted = arena_printf(&stubs->arena, "%.*s'", (int)name->length, name->start);
    if (!token_is_word(name) || !token_is(name + 1, "(") ||
        !memmem(error, strcspn(error, "\n"), quoted, strlen(quoted)))
        return;
    struct token *first = name;
    while (token_is(first - 1, ":") && token_is(first - 2, ":"))
        first -= 2 + token_is_word(first - 3);
    const char *stub = name_stub(stubs, error);
    tokens_erase(first, token_partner(name + 1));
    first->replacement = arena_printf(&stubs->arena, "[] { int %s(); return %s(); }()", stub, stub);
}

/* Replaces the innermost blocks, so that an `if constexpr` around one still leaves it out.
 * Returns an error that lies in this range but in none of its blocks, or NULL. */
static const char *replace_in(struct stubs *stubs, struct token *token, const struct token *end,
                              bool is_in_block) {
    const char *error = NULL;
    for (; token < end; token++) {
        if (opens_block(token)) {
            struct token *closing = token_partner(token);
            const char *inside = replace_in(stubs, token + 1, closing, true);
            if (inside)
                replace_block(stubs, token, inside);
            token = closing;
        } else if (is_in_block) {
            error = error ? error : error_at(stubs, token);
        } else if ((error = error_at(stubs, token))) {
            replace_call(stubs, token, error);
        }
    }
    return error;
}

/* Such a line would outlast its loop, and the compiler demands a loop after it. */
static void erase_unroll_pragmas(char *text) {
    static const char *const pragmas[] = {"\n#pragma GCC unroll", "\n#pragma unroll"};
    for (size_t k = 0; k < COUNT_OF(pragmas); k++)
        for (char *at = text; (at = strstr(at, pragmas[k]));)
            memset(at + 1, ' ', strcspn(at + 1, "\n"));
}

bool stubs_replace_errors(struct text *preprocessed, const char *log, struct text *causes) {
    /* A template may fail for one type only, so its callers go first and it may not need to. */
    static const char *const phrases[] = {" required from here", " error: "};
    erase_unroll_pragmas(preprocessed->data);
    struct tokens tokens = tokens_split(preprocessed->data);
    struct stubs stubs = {.causes = causes};
    size_t old_length = causes->length;
    for (size_t k = 0; k < COUNT_OF(phrases) && causes->length == old_length; k++) {
        find_locations(&stubs, log, phrases[k]);
        if (stubs.location_count > 0)
            replace_in(&stubs, tokens.all + 1, tokens.all + tokens.count - 1, false);
    }
    struct text replaced = {0};
    tokens_join(&tokens, &replaced);
    text_free(preprocessed);
    *preprocessed = replaced;
    arena_free(&stubs.arena);
    free(tokens.all);
    return causes->length > old_length;
}

const char *stubs_cause(const char *error, const struct text *causes) {
    const char *stub = strstr(error, STUB);
    size_t offset = stub ? strtoul(stub + strlen(STUB), NULL, 10) : causes->length;
    return offset < causes->length ? causes->data + offset : error;
}
