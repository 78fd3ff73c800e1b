/* render/formula/syntax/types.h: the language's names, and what each takes and gives. */
#pragma once
#include "render/formula/syntax/tree.h"

struct signature {
    const char *name;
    unsigned arity;
    unsigned accepts; /* a bit for each type */
    enum type gives;  /* at least, where it `widens` */
    bool widens;      /* a complex argument makes it complex */
    unsigned only;    /* a bit for each language that has it; 0 for all */
    bool yields;      /* a `let` may take the name */
    bool holomorphic; /* in its arguments that are numbers, and in z and c */
    unsigned folds;   /* of a built-in formula */
};

extern const struct signature signatures[NODE_KINDS];

bool language_has(enum language language, enum node_kind kind);

/* Finds an input, a constant or a function, of any language. */
bool find_name(const char *name, enum node_kind *kind);

/* Says what to write instead of a name that the program's language lacks. */
enum status refuse_name(const struct tree *tree, const struct token *token, bool called);

/* Sets the type of a node, and how it varies, from its kind and its arguments. */
MUST_USE enum status infer_type(const struct tree *tree, struct node *node);

/* Whether the program gives what its language must. */
MUST_USE enum status check_result(const struct tree *tree, struct position at);
