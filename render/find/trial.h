/* render/find/trial.h: an orbit that the finder tries, with its derivative by c. That of a built-in
 * formula is in fixed point, as its references are, which is several times quicker. */
#pragma once
#include "render/deep/fixed.h"
#include "render/deep/program/stepper.h"
#include "render/plan.h"

/* No step may be taken from further out. */
#define TRIAL_RADIUS 0x1p26

struct trial {
    struct ext z[2];              /* rounded */
    struct ext_matrix derivative; /* of z by c */
    struct ext_matrix by_z;       /* of the last step */
    struct stepper stepper;       /* which its owner may use between orbits */

    /* The rest is its own. */
    const struct plan *plan;
    bool is_fixed;
    struct fixed_orbit fixed;
    struct ext last[2]; /* the z before */
    struct orbit_point at;
    unsigned step;
    struct ext *slots; /* of that step's routine */
};

/* Borrows the plan and its formula's form. The trial comes zeroed, and the caller clears it even
 * after a failure. */
MUST_USE enum status trial_init(struct trial *trial, const struct plan *plan,
                                const struct deep_form *form, struct error *err);
void trial_clear(struct trial *trial);

/* Puts the orbit at a point, with the c and the depth at which the stepper is aimed. */
MUST_USE enum status trial_begin(struct trial *trial, const struct orbit_point *at,
                                 struct error *err);

/* Takes the step that follows `taken` others. Returns about how many products of limbs it took.
 * The extent is EXTENT_DERIVATIVES, or EXTENT_ALL if neighbours are to follow. */
long trial_step(struct trial *trial, uint32_t taken, enum extent extent);

/* Takes a neighbour, whose z and c differ from the orbit's by d and dc, through the last step. The
 * step is as on the orbit's side of each fold. Returns whether the neighbour was across one. */
bool trial_follow(struct trial *trial, struct ext d[2], const struct ext dc[2]);

/* How much the last step stretched a change of c. */
struct ext trial_stretch_of_c(const struct trial *trial);

/* Where the orbit is, with all its digits. */
void trial_get(const struct trial *trial, struct precise *z);

/* Sets apart[] to z less the critical point at which the orbit began. */
void trial_apart(const struct trial *trial, const struct precise *origin, struct ext apart[2]);
