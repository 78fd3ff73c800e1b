/* tests/bench/baselines/hybrids.h: scalar perturbation, written by hand for each formula of
 * tests/formula-scenes.json. As in perturbation.h, a sample rebases and skips nothing. */
#pragma once
#include <stdint.h>

#include "kernels/cpu/variant.h"

enum hybrid { CUBIC, FIFTH, CUBIC_SHIP, CELTIC, SHIP_IN_THREE, SQUARE_THEN_CUBE };

enum { HYBRID_PHASES = 3 };

struct hybrid_picture {
    enum hybrid formula;
    /* The centre's orbits from 0, beginning at each step of the formula's period. */
    double (*orbits[HYBRID_PHASES])[2];
    uint32_t orbit_steps[HYBRID_PHASES];
    uint32_t side, limit;
    double spacing, radius2;
};

struct hybrids {
    /* Returns the sum of the counts, an unescaped sample counting as the limit. */
    uint64_t (*render)(const struct hybrid_picture *picture);
};

DECLARE_VARIANTS(struct hybrids, hybrids, f64);
