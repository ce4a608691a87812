/* Splits an expression into tokens, and points at places in it. */
#pragma once

#include "expr/scalar.h"

struct token {
    enum { TOKEN_END, TOKEN_NUMBER, TOKEN_NAME, TOKEN_SYMBOL } kind;
    int at, length; /* In the text. */
    struct scalar literal;
};

/* Reads the first token at or after `from`. */
bool lexer_read(const char *text, int from, struct token *token, struct error *err);

/* Puts the text under the message, with a caret at `at`. */
void lexer_point_at(struct error *err, const char *text, int at);

#define error_at(err, text, at, ...)                                                               \
    (error_store(err, ERROR_INPUT, __VA_ARGS__), lexer_point_at(err, text, at), error_failed())
