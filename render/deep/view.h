/* render/deep/view.h: a view as seen from its reference point. It holds all that decides the view's
 * tables, and so is their key in the cache. */
#pragma once
#include "render/deep/margins.h"
#include "render/deep/orbit.h"
#include "render/plan.h"

/* How near each other a program's steps may bring neighbouring samples. */
struct separation {
    struct ext first; /* between their first z; 0 if all start alike */
    /* Critical points may raise that to this power. It is 1 if their own c restores more. */
    unsigned power;
    long least_log2; /* of the least distance between them at any step */
    long depth;      /* as orbit_depth() gives it for that least distance */
};

struct deep_view {
    struct orbit_key orbit; /* that samples start on, but for its depth */
    struct deep_form *form; /* NULL for a quadratic formula */
    unsigned real_bits;     /* of the samples */
    const struct margins *margins;
    bool shortcuts;
    uint64_t limit;
    struct ext spacing;           /* between samples */
    struct ext reach;             /* no sample is further from the reference */
    struct separation separation; /* of a program; it follows from the rest */
    bool shared;                  /* it may use the work of other views, which changes no byte */
};

/* Also fills *placement, which gives each sample's offset from the reference in units of
 * 2^deep_view_exponent(). deep_view_clear() frees what a view or its copy holds. */
void deep_view_init(struct deep_view *view, const struct plan *plan, struct frame_f64 *placement);
void deep_view_copy(struct deep_view *to, const struct deep_view *from);
void deep_view_clear(struct deep_view *view);

bool deep_view_equal(const struct deep_view *a, const struct deep_view *b);

int32_t deep_view_exponent(const struct deep_view *view);

/* How many samples the reach is, which is how much an error in a difference is magnified. */
double deep_view_samples(const struct deep_view *view);

/* The |d| from which a sample needs no reference, beside an orbit of this error gain. */
double deep_view_direct_above(const struct deep_view *view, double gain);

/* Tiles whose samples are about 2^exponent apart share the reference at the middle of a square this
 * many tiles across, if their margins allow. */
unsigned tiles_per_reference(long exponent);
