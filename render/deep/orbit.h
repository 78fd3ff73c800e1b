/* render/deep/orbit.h: a reference orbit, computed as far as any view has wanted it.
 *
 * Its points follow from its key alone. So all views about one centre, and of much the same depth,
 * share one orbit, and none can tell which of them computed it. */
#pragma once
#include "render/deep/cache.h"
#include "render/deep/fixed.h"
#include "render/deep/points.h"
#include "render/deep/quadratic.h"

struct orbit_key {
    unsigned folds;
    bool julia; /* samples differ in their first z, not in c */
    double escape_radius;
    long depth; /* it is precise enough for samples that are 2^-depth apart */
    mpfr_t c_re, c_im;
    mpfr_t z_re, z_im; /* the first Z */
};

/* The first gives the key copies of its numbers, and leaves the rest alone. orbit_key_clear() frees
 * what either holds. */
void orbit_key_init(struct orbit_key *key, const mpfr_t c_re, const mpfr_t c_im, const mpfr_t z_re,
                    const mpfr_t z_im);
void orbit_key_copy(struct orbit_key *to, const struct orbit_key *from);
void orbit_key_clear(struct orbit_key *key);
bool orbit_key_equal(const struct orbit_key *a, const struct orbit_key *b);

/* Of the orbit that starts at 0. */
bool orbit_key_is_critical(const struct orbit_key *key);
void orbit_key_make_critical(struct orbit_key *key);

/* The formula of the key's orbit, for points_init(). */
struct deep_points orbit_key_formula(const struct orbit_key *key);

/* The depth of the orbits that serve samples this far apart. */
long orbit_depth(struct ext spacing);

/* Its users lock it while they read or extend it. */
struct orbit {
    struct cache_entry entry;
    struct orbit_key key;
    struct points points;

    /* The rest is its own, and its journal's. */
    struct fixed_orbit z;
    uint32_t steps; /* that z has taken */
    atomic_uint waiting;
};

/* As cache_acquire(). */
struct orbit *orbit_acquire(const struct orbit_key *key, bool shared);

/* As cache_find(), for an orbit with this key but of any depth. */
struct orbit *orbit_find(const struct orbit_key *key);

/* The second fails while anybody waits in the first, who might otherwise never have a turn. */
void orbit_lock(struct orbit *orbit);
MUST_USE bool orbit_try_lock(struct orbit *orbit);
void orbit_unlock(struct orbit *orbit);

/* Exchanges its work for that of the caller's own orbit of the same key, if that is longer. Takes
 * the lock itself. */
void orbit_catch_up(struct orbit *orbit, struct orbit *own);

/* Adds a point. `derivative` is the size of that point's derivative by a sample's position, which
 * is the same for every user. After a failure it may be called again. */
MUST_USE enum status orbit_extend(struct orbit *orbit, struct ext derivative, struct error *err);

/* About how many products of limbs its last step took. */
long orbit_step_cost(const struct orbit *orbit);

/* x + iy as the tables hold it, for this escape radius. */
struct deep_point orbit_round(const mpfr_t x, const mpfr_t y, double radius);
