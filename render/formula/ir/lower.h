/* render/formula/ir/lower.h: from the typed tree to the IR. */
#pragma once
#include "render/formula/ir/ir.h"
#include "render/formula/syntax/tree.h"

/* A node's value. A real or a boolean is the first part, and parts that a type lacks are ABSENT. */
union quantity {
    ref parts[3]; /* of a colour: red, green and blue */
    struct number number;
};

/* Adds every node to ir, and puts its value in quantities. `escaped` is what that name stands
 * for: INPUT_ESCAPED, or a constant, to learn what one branch of a program reads. */
MUST_USE enum status lower(const struct tree *tree, ref escaped, struct ir *ir,
                           union quantity *quantities);

/* Says that the IR has no room for more values. */
enum status fail_full(struct blame blame, struct position at);
