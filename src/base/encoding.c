#include "base/encoding.h"

#include <ctype.h>
#include <string.h>

enum { BYTE_ORDER_MARK = 0xFEFF };

static bool is_surrogate(uint32_t code) {
    return code >= 0xD800 && code <= 0xDFFF;
}

static int utf8_length(uint32_t code) {
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

void encoding_add_code_point(struct text *out, uint32_t code) {
    static const unsigned char lead_marks[] = {0x00, 0xC0, 0xE0, 0xF0};
    if (is_surrogate(code))
        code = REPLACEMENT_CHARACTER;
    int length = utf8_length(code);
    unsigned char bytes[4];
    for (int k = length - 1; k > 0; k--, code >>= 6)
        bytes[k] = 0x80 | (code & 0x3F);
    bytes[0] = (unsigned char)(lead_marks[length - 1] | code);
    text_add_bytes(out, bytes, (size_t)length);
}

uint32_t encoding_join_surrogates(uint32_t high, uint32_t low) {
    if (high >> 10 != 0xD800 >> 10 || low >> 10 != 0xDC00 >> 10)
        return 0;
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

static uint32_t utf16_unit(const unsigned char *bytes, bool big_endian) {
    return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

static void add_utf16(const unsigned char *bytes, size_t count, bool big_endian, struct text *out) {
    for (size_t at = 0; at + 2 <= count; at += 2) {
        uint32_t unit = utf16_unit(bytes + at, big_endian);
        uint32_t next = at + 4 <= count ? utf16_unit(bytes + at + 2, big_endian) : 0;
        uint32_t pair = encoding_join_surrogates(unit, next);
        if (at > 0 || unit != BYTE_ORDER_MARK)
            encoding_add_code_point(out, pair ? pair : unit);
        at += pair ? 2 : 0;
    }
}

size_t encoding_read_code_point(const char *at, size_t most_bytes, uint32_t *code) {
    unsigned char lead = (unsigned char)*at;
    *code = lead;
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || length > most_bytes)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t k = 1; k < length; k++) {
        if ((at[k] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (at[k] & 0x3F);
    }
    bool is_shortest = (size_t)utf8_length(*code) == length;
    return is_shortest && *code <= 0x10FFFF && !is_surrogate(*code) ? length : 0;
}

static void add_utf8(const char *bytes, size_t count, struct text *out) {
    size_t at = count >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (at < count) {
        size_t start = at, length;
        uint32_t code;
        while (at < count && (length = encoding_read_code_point(bytes + at, count - at, &code)) > 0)
            at += length;
        text_add_bytes(out, bytes + start, at - start);
        if (at < count) {
            unsigned char latin1 = (unsigned char)bytes[at++];
            encoding_add_code_point(out, latin1 >= 0xA0 ? latin1 : REPLACEMENT_CHARACTER);
        }
    }
}

void encoding_to_utf8(const char *bytes, size_t count, struct text *out) {
    const unsigned char *start = (const unsigned char *)bytes;
    /* JSON starts with an ASCII character, so UTF-16 shows even without its mark. */
    for (int big_endian = 0; big_endian < 2 && count >= 2; big_endian++) {
        uint32_t first = utf16_unit(start, big_endian);
        if (first == BYTE_ORDER_MARK || first < 0x80) {
            add_utf16(start, count, big_endian, out);
            return;
        }
    }
    add_utf8(bytes, count, out);
}

size_t encoding_space_length(const char *at) {
    static const char *const spaces[] = {"\u00A0", "\u200B", "\u202F", "\uFEFF"};
    for (size_t k = 0; (*at & 0x80) && k < COUNT_OF(spaces); k++)
        if (starts_with(at, spaces[k]))
            return strlen(spaces[k]);
    return isspace((unsigned char)*at) ? 1 : 0;
}

size_t encoding_trim(const char **text) {
    for (size_t space; (space = encoding_space_length(*text));)
        *text += space;
    const char *end = *text;
    for (const char *at = *text; *at;) {
        size_t space = encoding_space_length(at);
        at += space ? space : 1;
        end = space ? end : at;
    }
    return (size_t)(end - *text);
}
