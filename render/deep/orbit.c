#include "render/deep/orbit.h"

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

bool orbit_key_equal(const struct orbit_key *a, const struct orbit_key *b)
{
    return a->folds == b->folds && a->julia == b->julia && a->escape_radius == b->escape_radius &&
           a->depth == b->depth && mpfr_get_prec(a->z_re) == mpfr_get_prec(b->z_re) &&
           mpfr_equal_p(a->c_re, b->c_re) && mpfr_equal_p(a->c_im, b->c_im) &&
           mpfr_equal_p(a->z_re, b->z_re) && mpfr_equal_p(a->z_im, b->z_im);
}

long orbit_depth(struct ext spacing)
{
    return geometry_depth(ext_log2(spacing) + 1);
}

static struct cache_entry *create(const void *key)
{
    struct orbit *orbit = calloc(1, sizeof *orbit);
    if (!orbit)
        return NULL;
    orbit_key_copy(&orbit->key, key);
    struct exact_point *z = &orbit->z;
    mpfr_inits2(mpfr_get_prec(orbit->key.z_re), z->x, z->y, z->c_re, z->c_im, z->scratch[0],
                z->scratch[1], NULL);
    mpfr_set(z->x, orbit->key.z_re, MPFR_RNDN);
    mpfr_set(z->y, orbit->key.z_im, MPFR_RNDN);
    return &orbit->entry;
}

static void destroy(struct cache_entry *entry)
{
    struct orbit *orbit = (struct orbit *)entry;
    struct exact_point *z = &orbit->z;
    mpfr_clears(z->x, z->y, z->c_re, z->c_im, z->scratch[0], z->scratch[1], NULL);
    orbit_key_clear(&orbit->key);
    array_clear(&orbit->points);
    free(orbit);
}

static bool matches(const struct cache_entry *entry, const void *key)
{
    return orbit_key_equal(&((const struct orbit *)entry)->key, key);
}

static size_t bytes_of(const struct cache_entry *entry)
{
    return ((const struct orbit *)entry)->points.reservation.bytes;
}

struct orbit *orbit_acquire(const struct orbit_key *key, bool shared)
{
    static const struct cache_kind kind = {create, destroy, matches, bytes_of};
    struct cache_entry *entry = cache_acquire(&kind, key, shared);
    if (entry)
        entry->keep = true;
    return (struct orbit *)entry;
}

/* A rounding error need only be small beside the distance between samples, which is their first
 * distance times the derivative. That grows along the orbit, so later steps take fewer bits. The
 * nearest that samples come to 0 is their distance, and the next step squares it. */
static void fit_precision(struct orbit *orbit, struct ext derivative)
{
    struct exact_point *z = &orbit->z;
    long depth = orbit->key.depth;
    long needed = MIN(MAX(0, depth - ext_log2(derivative)), 2 * depth + 2 * GUARD_BITS);
    mpfr_prec_t bits = roundup(needed + GUARD_BITS, GMP_NUMB_BITS) - 1;
    /* Dips come and go, and each change of precision costs as much as a step. */
    mpfr_prec_t spare = mpfr_get_prec(z->x) - bits;
    if (orbit->steps > 0 && spare >= 0 && spare <= GMP_NUMB_BITS)
        return;
    mpfr_prec_round(z->x, bits, MPFR_RNDN);
    mpfr_prec_round(z->y, bits, MPFR_RNDN);
    mpfr_set_prec(z->c_re, bits);
    mpfr_set_prec(z->c_im, bits);
    mpfr_set(z->c_re, orbit->key.c_re, MPFR_RNDN);
    mpfr_set(z->c_im, orbit->key.c_im, MPFR_RNDN);
    mpfr_set_prec(z->scratch[0], bits);
    mpfr_set_prec(z->scratch[1], bits);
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

struct deep_point orbit_round(const mpfr_t x, const mpfr_t y, double radius)
{
    struct deep_point point;
    point.x = ext_to_table(ext_from_mpfr(x), &point.x_exponent);
    point.y = ext_to_table(ext_from_mpfr(y), &point.y_exponent);
    struct ext gap = ext_of(radius * radius - (point.x * point.x + point.y * point.y));
    if (fabs(ext_to_double(gap)) < GAP_NEEDS_MPFR * radius * radius)
        gap = exact_gap(x, y, radius);
    point.gap = (float)frexp(gap.mantissa, &point.gap_exponent);
    point.gap_exponent += (int32_t)gap.exponent;
    return point;
}

enum status orbit_extend(struct orbit *orbit, struct ext derivative, struct error *err)
{
    if (orbit->steps < orbit->points.count) {
        fit_precision(orbit, derivative);
        quadratic_step(orbit->key.folds, &orbit->z);
        orbit->steps++;
    }
    struct deep_point point = orbit_round(orbit->z.x, orbit->z.y, orbit->key.escape_radius);
    return array_append(&orbit->points, &point, sizeof point, err);
}

long orbit_step_cost(const struct orbit *orbit)
{
    long limbs = mpfr_get_prec(orbit->z.x) / GMP_NUMB_BITS + 8;
    return limbs * limbs;
}
