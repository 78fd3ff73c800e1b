#include "render/deep/orbit.h"

#include "render/cpu/host.h"
#include "render/geometry.h"

enum { GUARD_BITS = 64 };

/* Below this fraction of the squared radius, f64 leaves the gap too few bits for a float. */
#define GAP_NEEDS_MPFR 0x1p-20

static void init_copy(mpfr_t to, const mpfr_t from)
{
    mpfr_init2(to, mpfr_get_prec(from));
    mpfr_set(to, from, MPFR_RNDN);
}

void orbit_key_init(struct orbit_key *key, const mpfr_t c_re, const mpfr_t c_im, const mpfr_t z_re,
                    const mpfr_t z_im)
{
    init_copy(key->c_re, c_re);
    init_copy(key->c_im, c_im);
    init_copy(key->z_re, z_re);
    init_copy(key->z_im, z_im);
}

void orbit_key_copy(struct orbit_key *to, const struct orbit_key *from)
{
    *to = *from;
    orbit_key_init(to, from->c_re, from->c_im, from->z_re, from->z_im);
}

void orbit_key_clear(struct orbit_key *key)
{
    mpfr_clears(key->c_re, key->c_im, key->z_re, key->z_im, NULL);
}

static bool equal_but_for_depth(const struct orbit_key *a, const struct orbit_key *b)
{
    return a->folds == b->folds && a->julia == b->julia && a->escape_radius == b->escape_radius &&
           mpfr_equal_p(a->c_re, b->c_re) && mpfr_equal_p(a->c_im, b->c_im) &&
           mpfr_equal_p(a->z_re, b->z_re) && mpfr_equal_p(a->z_im, b->z_im);
}

bool orbit_key_equal(const struct orbit_key *a, const struct orbit_key *b)
{
    return a->depth == b->depth && mpfr_get_prec(a->z_re) == mpfr_get_prec(b->z_re) &&
           equal_but_for_depth(a, b);
}

bool orbit_key_is_critical(const struct orbit_key *key)
{
    return mpfr_zero_p(key->z_re) && mpfr_zero_p(key->z_im);
}

void orbit_key_make_critical(struct orbit_key *key)
{
    mpfr_set_zero(key->z_re, 1);
    mpfr_set_zero(key->z_im, 1);
}

struct deep_points orbit_key_formula(const struct orbit_key *key)
{
    return (struct deep_points){.c_re = mpfr_get_d(key->c_re, MPFR_RNDN),
                                .c_im = mpfr_get_d(key->c_im, MPFR_RNDN),
                                .radius2 = key->escape_radius * key->escape_radius,
                                .folds = key->folds};
}

long orbit_depth(struct ext spacing)
{
    return geometry_depth(ext_log2(spacing) + 1);
}

/* A rounding error need only be small beside the distance between samples, which is their first
 * distance times the derivative. That grows along the orbit, so later steps take fewer bits. The
 * nearest that samples come to 0 is their distance, and the next step squares it. */
static long bits_for(const struct orbit_key *key, struct ext derivative)
{
    long needed = MAX(0, key->depth - ext_log2(derivative));
    return MIN(needed, 2 * key->depth + 2 * GUARD_BITS) + GUARD_BITS;
}

static struct cache_entry *create(const void *wanted)
{
    const struct orbit_key *key = wanted;
    struct fixed_start start = {.folds = key->folds,
                                .c_re = key->c_re,
                                .c_im = key->c_im,
                                .z_re = key->z_re,
                                .z_im = key->z_im,
                                .radius = key->escape_radius,
                                .bits = bits_for(key, ext_of(0))};
    struct error unknown;
    if (cpu_isa(&start.isa, &unknown) != STATUS_OK)
        start.isa = ISA_SCALAR;
    struct orbit *orbit = calloc(1, sizeof *orbit);
    if (!orbit || !fixed_orbit_init(&orbit->z, &start)) {
        free(orbit);
        return NULL;
    }
    orbit_key_copy(&orbit->key, key);
    points_init(&orbit->points, orbit_key_formula(key), true);
    return &orbit->entry;
}

static void destroy(struct cache_entry *entry)
{
    struct orbit *orbit = (struct orbit *)entry;
    fixed_orbit_clear(&orbit->z);
    orbit_key_clear(&orbit->key);
    points_clear(&orbit->points);
    free(orbit);
}

static bool matches_at_any_depth(const struct cache_entry *entry, const void *key)
{
    return equal_but_for_depth(&((const struct orbit *)entry)->key, key);
}

static bool matches(const struct cache_entry *entry, const void *key)
{
    return matches_at_any_depth(entry, key) &&
           ((const struct orbit *)entry)->key.depth == ((const struct orbit_key *)key)->depth;
}

static size_t bytes_of(const struct cache_entry *entry)
{
    const struct orbit *orbit = (const struct orbit *)entry;
    return points_bytes(&orbit->points) + fixed_orbit_bytes(&orbit->z);
}

static const struct cache_kind kind = {create, destroy, matches, bytes_of};

struct orbit *orbit_acquire(const struct orbit_key *key, bool shared)
{
    struct cache_entry *entry = cache_acquire(&kind, key, shared);
    if (entry)
        entry->keep = true;
    return (struct orbit *)entry;
}

struct orbit *orbit_find(const struct orbit_key *key)
{
    return (struct orbit *)cache_find(&kind, key, matches_at_any_depth);
}

void orbit_lock(struct orbit *orbit)
{
    orbit->waiting++;
    pthread_mutex_lock(&orbit->entry.worker);
    orbit->waiting--;
}

bool orbit_try_lock(struct orbit *orbit)
{
    return orbit->waiting == 0 && pthread_mutex_trylock(&orbit->entry.worker) == 0;
}

void orbit_unlock(struct orbit *orbit)
{
    pthread_mutex_unlock(&orbit->entry.worker);
}

void orbit_catch_up(struct orbit *orbit, struct orbit *own)
{
    orbit_lock(orbit);
    if (own->points.count > orbit->points.count) {
        struct points points = orbit->points;
        struct fixed_orbit z = orbit->z;
        orbit->points = own->points;
        orbit->z = own->z;
        orbit->steps = own->steps;
        own->points = points;
        own->z = z;
    }
    orbit_unlock(orbit);
}

static struct ext exact_gap(const mpfr_t x, const mpfr_t y, double radius)
{
    MPFR_DECL_INIT(radius2, 2 * 53);
    mpfr_t gap, square;
    mpfr_inits2(MAX(mpfr_get_prec(x), mpfr_get_prec(y)), gap, square, NULL);
    mpfr_set_d(radius2, radius, MPFR_RNDN);
    mpfr_sqr(radius2, radius2, MPFR_RNDN);
    mpfr_sqr(square, x, MPFR_RNDN);
    mpfr_sub(gap, radius2, square, MPFR_RNDN);
    mpfr_sqr(square, y, MPFR_RNDN);
    mpfr_sub(gap, gap, square, MPFR_RNDN);
    struct ext rounded = ext_from_mpfr(gap);
    mpfr_clears(gap, square, NULL);
    return rounded;
}

static void set_gap(struct deep_point *point, struct ext gap)
{
    long exponent = gap.mantissa == 0 ? 0 : exponent_of(gap.mantissa) + 1;
    point->gap = (float)shifted(gap.mantissa, -exponent);
    point->gap_exponent = (int32_t)(gap.exponent + exponent);
}

/* Returns whether the gap has bits enough. */
static bool set_point(struct deep_point *point, struct ext x, struct ext y, double radius)
{
    point->x = ext_to_table(x, &point->x_exponent);
    point->y = ext_to_table(y, &point->y_exponent);
    double gap = radius * radius - (point->x * point->x + point->y * point->y);
    set_gap(point, ext_of(gap));
    return fabs(gap) >= GAP_NEEDS_MPFR * radius * radius;
}

struct deep_point orbit_round(const mpfr_t x, const mpfr_t y, double radius)
{
    struct deep_point point;
    if (!set_point(&point, ext_from_mpfr(x), ext_from_mpfr(y), radius))
        set_gap(&point, exact_gap(x, y, radius));
    return point;
}

static struct deep_point last_point(const struct fixed_orbit *z, double radius)
{
    struct deep_point point;
    if (set_point(&point, fixed_to_ext(z, &z->x), fixed_to_ext(z, &z->y), radius))
        return point;
    mpfr_t x, y;
    fixed_to_mpfr(x, z, &z->x);
    fixed_to_mpfr(y, z, &z->y);
    set_gap(&point, exact_gap(x, y, radius));
    mpfr_clears(x, y, NULL);
    return point;
}

enum status orbit_extend(struct orbit *orbit, struct ext derivative, struct error *err)
{
    if (orbit->steps < orbit->points.count) {
        fixed_orbit_step(&orbit->z, bits_for(&orbit->key, derivative));
        orbit->steps++;
    }
    struct deep_point point = last_point(&orbit->z, orbit->key.escape_radius);
    return points_append(&orbit->points, &point, err);
}

long orbit_step_cost(const struct orbit *orbit)
{
    long limbs = (long)(orbit->z.limbs - orbit->z.unused) + 8;
    return limbs * limbs;
}
