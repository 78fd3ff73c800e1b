/* server/locations/fold_step.h: the steps that the deep-zoom programs share: z is folded, raised to
 * a power and folded again, and then c is added. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct step_formula;

/* A fold takes the absolute values of z's parts, and then their negatives. */
enum { ABS_X = 1, ABS_Y = 2, NEG_X = 4, NEG_Y = 8, ALL_FOLDS = 15 };

enum { MAX_POWER = 64, MAX_PERIOD = 64 };

struct fold_step {
    unsigned before;
    double power;
    unsigned after;
};

/* Whether they give the same z, which different folds may do. */
bool fold_steps_agree(struct fold_step a, struct fold_step b);

/* Finds the steps that a formula takes in turn, however it is spelt, by trying it at a few points.
 * Returns how many they are, or 0 if it is of another kind. */
size_t fold_steps_of(const struct step_formula *formula, struct fold_step steps[MAX_PERIOD]);
