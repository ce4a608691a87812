/* The encodings in which editors and shells save text. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD };

/* Appends the bytes as valid UTF-8 with no BOM. They may be UTF-8 or UTF-16 of either byte order;
 * a byte that is not UTF-8 is read as Latin-1. */
void encoding_to_utf8(const char *bytes, size_t count, struct text *out);

/* The bytes of the space that starts here, or 0. The invisible ones of web pages count too. */
size_t encoding_space_length(const char *at);
/* Moves `text` past its leading spaces, and gives its length without the trailing ones. */
size_t encoding_trim(const char **text);

/* The length of the valid UTF-8 sequence that starts here, or 0. It reads nothing past a NUL. */
size_t encoding_read_code_point(const char *at, size_t most_bytes, uint32_t *code);
/* Half of a surrogate pair becomes U+FFFD. */
void encoding_add_code_point(struct text *out, uint32_t code);

/* The code point of a surrogate pair, or 0 when the two are none. */
uint32_t encoding_join_surrogates(uint32_t high, uint32_t low);
