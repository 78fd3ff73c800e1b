/* render/deep/program/stepper.h: takes a program's orbit one step on in MPFR, with its derivative,
 * and with no more bits than that step needs. */
#pragma once
#include "render/deep/program/bounds.h"

/* Where an orbit has got to. */
struct orbit_point {
    struct precise z;
    struct ext_matrix derivative; /* of z, by a sample's position */
};

struct stepper {
    struct evaluator evaluator;   /* has every term of the last step */
    struct ext_matrix by_z, by_c; /* that step's derivatives; the second is 0 for a Julia set */

    struct precise c;

    /* The rest is its own. */
    struct term_bounds *scratch;
    long depth;
    bool julia;
};

/* Borrows the form. The stepper comes zeroed, and the caller clears it even after a failure. */
MUST_USE enum status stepper_init(struct stepper *stepper, const struct deep_form *form, bool julia,
                                  struct error *err);
void stepper_clear(struct stepper *stepper);

/* The steps that follow have this c, and tell apart samples that are 2^-depth apart. */
MUST_USE enum status stepper_aim(struct stepper *stepper, const struct precise *c, long depth,
                                 struct error *err);

/* The precision of a step that leads to a derivative of this size. */
long stepper_bits(const struct stepper *stepper, struct ext derivative);

/* `step` is an index into the form's steps. The extent is EXTENT_DERIVATIVES or more. */
void stepper_take(struct stepper *stepper, unsigned step, enum extent extent,
                  struct orbit_point *at);

/* The same for a caller that wants only z and the step's own derivatives. It has the bits of an
 * orbit's first step. */
void stepper_try(struct stepper *stepper, unsigned step, struct orbit_point *at);

/* Of the last step, as bounds_of_step(). */
struct step_bounds stepper_bounds(struct stepper *stepper, unsigned step, struct ext z,
                                  struct ext c);
