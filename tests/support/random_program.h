/* tests/support/random_program.h: seeded formulas of the family that has deep zoom. */
#pragma once
#include <stdint.h>

struct random_program {
    char formula[1024];
    const char *start; /* or NULL */
};

/* It has powers, folds, lower terms with critical points of their own, or several steps in turn. */
struct random_program random_program(uint64_t *seed);
