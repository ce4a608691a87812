/* The syntax tree of an expression. */
#pragma once

#include "expr/expr.h"
#include "expr/lexer.h"

enum syntax_kind {
    SYNTAX_NUMBER,
    SYNTAX_NAME,
    SYNTAX_SUBSCRIPT, /* name[operands[0]] */
    SYNTAX_CALL,      /* Of a function or a dtype. */
    SYNTAX_OPERATOR,  /* `op` says which. */
    SYNTAX_LOGICAL,   /* The same, for ! && and ||. */
    SYNTAX_ASSIGN,
};

enum { MAX_OPERANDS = 3 };

struct syntax {
    enum syntax_kind kind;
    enum node_op op;
    const char *name;
    struct scalar literal;
    int operands[MAX_OPERANDS];
    int operand_count;
    int at; /* In the text. */
};

/* Items follow their operands, and statements follow each other, so one loop visits them all. */
struct tree {
    const char *text;
    const struct syntax *items;
    int count;
};

enum grammar {
    GRAMMAR_STATEMENTS, /* Assignments; a bare last expression becomes one to `out`. */
    GRAMMAR_VALUE,      /* One expression, whose names may have members and subscripts. */
};

bool parser_parse(const char *text, enum grammar grammar, struct arena *arena, struct tree *tree,
                  struct error *err);
