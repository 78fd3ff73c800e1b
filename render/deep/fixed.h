/* render/deep/fixed.h: an orbit of fold(z)^2 + c in fixed point, on GMP's limbs. Its bits are the
 * same on every CPU, and its mirror image in the real axis is exact. */
#pragma once
#include "render/deep/extended.h"
#include "render/deep/square.h"

/* The limbs are its size. They end with the integer part, so less precision is a later start. */
struct fixed {
    mp_limb_t *limbs;
    bool negative;
};

struct fixed_orbit {
    struct fixed x, y;
    size_t limbs;    /* of each number */
    size_t unused;   /* of the first of those, which count as 0 in x and y */
    size_t fraction; /* how many are below the point, the unused included */

    /* The rest is its own. */
    unsigned folds;
    struct fixed c_re, c_im;
    mp_limb_t *sum, *rooms[3];
    square_function *square;
};

struct fixed_start {
    unsigned folds;
    mpfr_srcptr c_re, c_im, z_re, z_im;
    double radius; /* no step is taken from beyond twice this, except the first */
    long bits;     /* below the point: the most that a step will be asked for */
    enum isa isa;
};

/* False if memory ran out. fixed_orbit_clear() frees what it holds. */
MUST_USE bool fixed_orbit_init(struct fixed_orbit *orbit, const struct fixed_start *start);
void fixed_orbit_clear(struct fixed_orbit *orbit);
size_t fixed_orbit_bytes(const struct fixed_orbit *orbit);

/* Cuts z and c to at least so many bits below the point, and takes a step from there that is right
 * to within 1.5 of the last of them. */
void fixed_orbit_step(struct fixed_orbit *orbit, long bits);

/* Of its x or y. The first is as ext_from_mpfr(). The second initialises `to`, and is exact. */
struct ext fixed_to_ext(const struct fixed_orbit *orbit, const struct fixed *part);
void fixed_to_mpfr(mpfr_t to, const struct fixed_orbit *orbit, const struct fixed *part);
