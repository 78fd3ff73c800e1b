/* render/find/finder.h: what the stages of a search share. A miniature set's centre, its nucleus,
 * is a c at which the orbit of a critical point returns to that point, the origin. */
#pragma once
#include "render/find/params.h"
#include "render/find/trial.h"

#define SEARCH_SHARE 0.2 /* of the progress, before Newton's method begins */

struct finder {
    const struct find_params *params;
    struct deep_form *form;
    struct precise centre;
    /* From the view's coordinates, which are -1 to 1 each way, to the offset from its centre. */
    struct ext_matrix view;
    long view_depth; /* its narrow way is about 2^-this */
    uint32_t most_period;
    struct trial trial;
    struct evaluator evaluator; /* all precise */
    bool start_is_origin;
    /* So many steps at the head and at the tail of a hybrid's sequence leave the origin where it
     * is, whatever c is. They and the step after them act as one. An orbit is back at the origin
     * before the tail, where that is a simple root in c. */
    unsigned head, tail;
    double progress;
    uint64_t steps; /* that all its orbits have taken */

    /* The rest is its own. */
    struct precise critical; /* the last origin, if that is not the start */
    long cost;
};

/* As form_create(), but its refusals are those of find_check(). */
MUST_USE enum status finder_form(const struct plan *plan, struct deep_form **out,
                                 struct error *err);

/* Borrows the parameters. The finder comes zeroed, and the caller clears it even after a failure.
 */
MUST_USE enum status finder_init(struct finder *finder, const struct find_params *params,
                                 struct error *err);
void finder_clear(struct finder *finder);

/* Aims the trial's stepper as stepper_aim() does, and gives the origin at that c. */
MUST_USE enum status finder_begin(struct finder *finder, const struct precise *c, long depth,
                                  struct orbit_point *origin, struct error *err);

/* As trial_step(). Fails only as the parameters' report() does. */
MUST_USE enum status finder_step(struct finder *finder, uint32_t taken, enum extent extent,
                                 struct error *err);

/* The highest power of z that the tail, the head and the step after them can have together. */
double finder_most_order(const struct finder *finder);

/* The distance from 0 past which an orbit is on its way out, whatever the escape radius. */
struct ext finder_bound(const struct finder *finder);

/* The larger of an offset's two coordinates in the view, without their signs. */
double finder_extent(const struct finder *finder, const struct ext offset[2]);
