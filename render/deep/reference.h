/* render/deep/reference.h: a view's reference, which is as much of an orbit as its samples can use.
 */
#pragma once
#include "render/deep/settling.h"
#include "render/deep/view.h"

enum reference_end {
    REFERENCE_UNFINISHED,
    REFERENCE_PERIODIC, /* some sample is at 0 here, so all can rebase */
    REFERENCE_SETTLED,  /* it is falling into an attracting cycle */
    REFERENCE_ESCAPED,
    REFERENCE_AT_LIMIT,
};

struct reference {
    enum reference_end end;
    bool critical;          /* it starts at 0, and not at a Julia set's centre */
    uint32_t first, length; /* its points in the view's table are first to first + length */
    struct settling settling;
    bool grazes;     /* some Z is too near the escape radius for a float to tell the side */
    double widening; /* how many times the view's reach its samples' differences stand for */

    /* The rest is its own. */
    const struct deep_view *view;
    struct orbit *orbit;          /* until it ends */
    struct ext spacing, reach;    /* of the samples that start with it */
    struct deep_point point;      /* the last that it took from the orbit */
    struct ext_matrix derivative; /* of the last Z, by a sample's position */
    uint32_t near_period;         /* the first step at which a point near the view is at 0, or 0 */
    double near_reaches;          /* how far away that point is */
};

/* How far apart samples are as they start on the reference that reference_init() would start. */
struct ext reference_spacing(const struct deep_view *view, const struct reference *previous);

/* Starts the reference on which samples begin or, if `previous` is that one and has ended, the
 * critical one to which they rebase. Its points will be appended from index `first`. The view is
 * borrowed until reference_clear(). */
MUST_USE enum status reference_init(struct reference *reference, const struct deep_view *view,
                                    const struct reference *previous, uint32_t first,
                                    struct error *err);

/* `keep` says whether an unfinished one leaves its orbit in the cache. A zeroed one holds none. */
void reference_clear(struct reference *reference, bool keep);

/* Appends points for a fraction of a millisecond, or one if that takes longer. After a failure it
 * may be called again. STATUS_WAIT: another view is at work on the orbit. */
MUST_USE enum status reference_advance(struct reference *reference, struct points *points,
                                       struct error *err);

/* A guess, from 0 to 1. */
double reference_progress(const struct reference *reference);
