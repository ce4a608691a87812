#include "report/escape.h"

#include "base/encoding.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { SPELLED_WIDTH = 6 };

struct character {
    uint32_t code;
    size_t bytes;
};

struct range {
    uint32_t first, last;
};

/* Controls, line separators, what reorders the text around it, and what XML forbids. */
static const struct range unsafe[] = {
    {0x00, 0x1F}, {0x7F, 0x9F}, {0x2028, 0x202E}, {0x2066, 0x2069}, {0xFFFE, 0xFFFF}};

/* wcwidth needs a locale, so these are the main blocks of each kind. */
static const struct range zero_width[] = {{0x0300, 0x036F}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
                                          {0x200B, 0x200F}, {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}};
static const struct range double_width[] = {
    {0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},  {0xFE30, 0xFE6F},
    {0xFF00, 0xFF60}, {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};

static bool within(uint32_t code, const struct range *ranges, size_t count) {
    for (size_t k = 0; k < count && code >= ranges[k].first; k++)
        if (code <= ranges[k].last)
            return true;
    return false;
}

static struct character decode(const char *at) {
    struct character c;
    c.bytes = encoding_read_code_point(at, SIZE_MAX, &c.code);
    return c.bytes ? c : (struct character){REPLACEMENT_CHARACTER, 1};
}

/* What a format writes for the ASCII character at `at`, or NULL to leave it to the common rules. */
typedef const char *substitution(const char *start, const char *at);

static void escape(struct text *out, const char *string, substitution *substitute) {
    for (const char *at = string; *at;) {
        struct character c = decode(at);
        const char *replacement = substitute && c.code < 0x80 ? substitute(string, at) : NULL;
        if (replacement)
            text_add(out, replacement);
        else if (within(c.code, unsafe, COUNT_OF(unsafe)))
            text_printf(out, "\\u%04x", (unsigned)c.code);
        else if (c.code == REPLACEMENT_CHARACTER)
            text_add(out, "\uFFFD");
        else
            text_add_bytes(out, at, c.bytes);
        at += c.bytes;
    }
}

static const char *for_xml(const char *start, const char *at) {
    (void)start;
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    return entities[(unsigned char)*at];
}

/* Invisible. It keeps GitHub from making a link, or from notifying whoever an @ names. */
#define WORD_JOINER "&#8288;"

static const char *for_markdown(const char *start, const char *at) {
    static const char *const escapes[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\\'] = "\\\\", ['`'] = "\\`",
        ['*'] = "\\*",   ['_'] = "\\_",  ['['] = "\\[",  [']'] = "\\]",   ['|'] = "\\|",
        ['~'] = "\\~",   ['#'] = "\\#",  ['$'] = "\\$",
    };
    bool after_word = at > start && isalnum((unsigned char)at[-1]);
    if (*at == '_' && after_word && isalnum((unsigned char)at[1]))
        return NULL;
    if (*at == '@')
        return "@" WORD_JOINER;
    if (starts_with(at, "://"))
        return ":" WORD_JOINER;
    if (at - start >= 3 && strncasecmp(at - 3, "www.", 4) == 0)
        return WORD_JOINER ".";
    return escapes[(unsigned char)*at];
}

static const char *for_json(const char *start, const char *at) {
    (void)start;
    static const char *const escapes[128] = {
        ['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\t'] = "\\t"};
    return escapes[(unsigned char)*at];
}

static const char *for_csv(const char *start, const char *at) {
    (void)start;
    return *at == '"' ? "\"\"" : *at == '\n' ? "\n" : NULL;
}

void escape_plain(struct text *out, const char *string) {
    escape(out, string, NULL);
}

void escape_xml_between(struct text *out, const char *markup_before, const char *string,
                        const char *markup_after) {
    text_add(out, markup_before);
    escape(out, string, for_xml);
    text_add(out, markup_after);
}

void escape_markdown(struct text *out, const char *string) {
    escape(out, string, for_markdown);
}

void escape_json(struct text *out, const char *string) {
    text_add(out, "\"");
    escape(out, string, for_json);
    text_add(out, "\"");
}

void escape_csv(struct text *out, const char *string) {
    /* Some spreadsheets split at semicolons. */
    const char *quote = strpbrk(string, ",;\"\n") ? "\"" : "";
    char first = string[strspn(string, " \n")];
    text_printf(out, "%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    escape(out, string, for_csv);
    text_add(out, quote);
}

static size_t width_of(struct character c) {
    if (within(c.code, unsafe, COUNT_OF(unsafe)))
        return SPELLED_WIDTH;
    if (within(c.code, zero_width, COUNT_OF(zero_width)))
        return 0;
    return within(c.code, double_width, COUNT_OF(double_width)) ? 2 : 1;
}

size_t display_width(const char *string) {
    size_t width = 0;
    for (; *string; string += decode(string).bytes)
        width += width_of(decode(string));
    return width;
}

const char *shorten(struct arena *arena, const char *string, size_t width) {
    size_t remaining = display_width(string), used = 0;
    if (remaining <= width)
        return string;

    const char *head_end = string, *tail = string;
    for (; remaining > (width - 1) / 2; tail += decode(tail).bytes) {
        struct character c = decode(tail);
        remaining -= width_of(c);
        used += width_of(c);
        if (used <= width / 2)
            head_end = tail + c.bytes;
    }
    return arena_printf(arena, "%.*s…%s", (int)(head_end - string), string, tail);
}
