/* render/formula/syntax/tree.h: a program as a typed tree. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "render/formula/syntax/lexer.h"

enum {
    PROGRAM_MAX_BYTES = 8192,
    PROGRAM_MAX_NESTING = 64,
    PROGRAM_MAX_LETS = 64,
};

enum language { LANGUAGE_FORMULA, LANGUAGE_START, LANGUAGE_STOP, LANGUAGE_COLOUR };
extern const char *const language_fields[]; /* that hold a program of each */

enum type { TYPE_REAL, TYPE_COMPLEX, TYPE_BOOLEAN, TYPE_COLOUR };
extern const char *const type_names[];

enum node_kind {
    NODE_NUMBER,
    NODE_IMAGINARY,

    /* inputs */
    NODE_Z,
    NODE_C,
    NODE_N,
    NODE_PREVIOUS,
    NODE_SMOOTH,
    NODE_DISTANCE,
    NODE_SLOPE,
    NODE_ESCAPED,

    /* other names */
    NODE_I,
    NODE_PI,
    NODE_E,
    NODE_TRUE,
    NODE_FALSE,
    NODE_MANDELBROT,
    NODE_BURNING_SHIP,
    NODE_TRICORN,

    /* functions */
    NODE_RE,
    NODE_IM,
    NODE_ABS,
    NODE_NORM,
    NODE_ARG,
    NODE_CONJ,
    NODE_COMPLEX,
    NODE_SQRT,
    NODE_EXP,
    NODE_LOG,
    NODE_SIN,
    NODE_COS,
    NODE_MIN,
    NODE_MAX,
    NODE_FLOOR,
    NODE_FRACT,
    NODE_MIX,
    NODE_PALETTE,
    NODE_RGB,
    NODE_HSV,

    /* operators */
    NODE_PLUS,
    NODE_NEGATE,
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_POWER,
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_GREATER,
    NODE_GREATER_EQUAL,
    NODE_EQUAL,
    NODE_NOT_EQUAL,
    NODE_AND,
    NODE_OR,
    NODE_NOT,
    NODE_IF,

    NODE_KINDS,
    FIRST_BUILTIN = NODE_MANDELBROT,
    LAST_BUILTIN = NODE_TRICORN,
};

enum { MAX_ARGUMENTS = 3 };

struct node {
    enum node_kind kind;
    enum type type;
    enum { VARIES_NOT, VARIES_HOLOMORPHICALLY, VARIES_OTHERWISE } varies; /* with the sample */
    struct position at;
    uint16_t arguments[MAX_ARGUMENTS]; /* earlier nodes */
    double number;
};

struct binding {
    char name[NAME_MAX_LENGTH + 1];
    uint16_t node;
};

/* A use of a `let` is the node that it names, so nodes may have several parents. */
struct tree {
    enum language language;
    struct blame blame;
    struct binding lets[PROGRAM_MAX_LETS];
    size_t let_count;
    uint16_t result;
    size_t node_count;
    struct node nodes[];
};

/* The caller frees *out, with free(). */
MUST_USE enum status tree_parse(const char *text, enum language language, struct error *err,
                                struct tree **out);
