/* render/formula/syntax/lexer.h: a program's text as tokens, and errors that point into it. */
#pragma once
#include <stdbool.h>

#include "render/error.h"

struct position {
    unsigned line, column; /* from 1; a column is a code point */
};

/* Where a program's errors go. */
struct blame {
    const char *field;
    struct error *err;
};

/* Describes an error at a place, and returns status. */
__attribute__((format(printf, 4, 5))) enum status
fail_at(struct blame blame, enum status status, struct position at, const char *format, ...);

#define refuse(blame, at, ...) fail_at(blame, STATUS_INVALID, at, __VA_ARGS__)

/* For a formula written as a recurrence or a mapping. */
#define ADVICE_NEXT_Z_ALONE "write the next z alone, as in z^2 + c, and name its parts with `let`"

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_IMAGINARY,   /* 0.5i */
    TOKEN_SUPERSCRIPT, /* a raised whole number */
    TOKEN_NAME,
    TOKEN_LET,
    TOKEN_IF,
    TOKEN_THEN,
    TOKEN_ELSE,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_NOT,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_TIMES,
    TOKEN_DIVIDE,
    TOKEN_POWER,
    TOKEN_LESS,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_ASSIGN,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_SEMICOLON,
};

enum { NAME_MAX_LENGTH = 32 };

struct token {
    enum token_kind kind;
    struct position at;
    const char *text; /* as it was typed */
    int length;
    bool after_space, starts_line;
    double number;
    char name[NAME_MAX_LENGTH + 1]; /* in lower case */
};

struct lexer {
    struct blame blame;
    const char *next;
    struct position at;
};

struct lexer lexer_start(const char *text, struct blame blame);

/* At the end it gives TOKEN_END again and again. */
MUST_USE enum status lexer_next(struct lexer *lexer, struct token *token);
