#include "render/deep/orbit.h"

enum {
    GUARD_BITS = 64,
    SLICE_WORK = 1 << 15, /* in products of limbs */
};

/* The orbit ends where 0 is within this many times the picture's reach. */
#define PERIOD_REACHES 4
/* Squeezing between a pair of fixed points for n steps shrinks the derivative to about 1 / n^2, and
 * the orbit may yet escape. Only an attracting cycle takes it this far below. */
#define SQUEEZE_FLOOR 0x1p-6
#define SETTLED_PULL 0x1p-80
/* Fractions of the squared radius. */
#define GAP_NEEDS_MPFR 0x1p-20
#define GAP_GRAZES 0x1p-22

static void init(struct orbit *orbit, const struct site *site, mpfr_prec_t bits)
{
    *orbit = (struct orbit){.site = site, .spacing = site->spacing, .reach = site->reach};
    mpfr_inits2(bits, orbit->x, orbit->y, orbit->c_re, orbit->c_im, orbit->sum, orbit->difference,
                NULL);
}

void orbit_init_centre(struct orbit *orbit, const struct site *site)
{
    init(orbit, site, mpfr_get_prec(site->z_re));
    mpfr_set(orbit->x, site->z_re, MPFR_RNDN);
    mpfr_set(orbit->y, site->z_im, MPFR_RNDN);
    orbit->slope = MATRIX_ONE;
}

void orbit_init_critical(struct orbit *orbit, const struct site *site, const struct orbit *centre)
{
    init(orbit, site, GUARD_BITS);
    mpfr_set_zero(orbit->x, 1);
    mpfr_set_zero(orbit->y, 1);
    orbit->critical = true;
    if (!site->julia)
        return;
    /* A Julia sample comes as near to 0 as its neighbours are to it, and is then squared. Others
     * pass 0 later and by chance, so the orbit is never very short. */
    struct wide apart = site->spacing;
    if (centre && centre->end == ORBIT_PERIODIC)
        apart = wide_mul(apart, matrix_size(centre->slope));
    orbit->spacing = orbit->reach = wide_min(wide_mul(apart, apart), wide_of(0x1p-64));
}

void orbit_clear(struct orbit *orbit)
{
    if (orbit->site)
        mpfr_clears(orbit->x, orbit->y, orbit->c_re, orbit->c_im, orbit->sum, orbit->difference,
                    NULL);
    orbit->site = NULL;
}

/* An error need only be small beside the distance between samples, and that grows along the orbit.
 * So later steps take fewer bits. */
static void fit_precision(struct orbit *orbit)
{
    long apart = wide_log2(wide_mul(orbit->spacing, matrix_size(orbit->slope)));
    long most = 2 * MAX(0, -wide_log2(orbit->spacing)) + 2 * GUARD_BITS;
    mpfr_prec_t bits = roundup(MIN(MAX(0, -apart), most) + GUARD_BITS, GMP_NUMB_BITS) - 1;
    /* Dips come and go, and each change of precision costs as much as a step. */
    mpfr_prec_t spare = mpfr_get_prec(orbit->x) - bits;
    if (orbit->length > 0 && spare >= 0 && spare <= GMP_NUMB_BITS)
        return;
    mpfr_prec_round(orbit->x, bits, MPFR_RNDN);
    mpfr_prec_round(orbit->y, bits, MPFR_RNDN);
    mpfr_set_prec(orbit->c_re, bits);
    mpfr_set_prec(orbit->c_im, bits);
    mpfr_set(orbit->c_re, orbit->site->c_re, MPFR_RNDN);
    mpfr_set(orbit->c_im, orbit->site->c_im, MPFR_RNDN);
    mpfr_set_prec(orbit->sum, bits);
    mpfr_set_prec(orbit->difference, bits);
}

static void step(struct orbit *orbit, const struct deep_point *point)
{
    const struct site *site = orbit->site;
    orbit->slope = matrix_mul(point_jacobian(site->formula, point), orbit->slope);
    if (!site->julia || (orbit->critical && orbit->length == 0))
        orbit->slope = matrix_add(orbit->slope, MATRIX_ONE);
    fit_precision(orbit);

    mpfr_add(orbit->sum, orbit->x, orbit->y, MPFR_RNDN);
    mpfr_sub(orbit->difference, orbit->x, orbit->y, MPFR_RNDN);
    mpfr_mul(orbit->y, orbit->x, orbit->y, MPFR_RNDN);
    mpfr_mul_2ui(orbit->y, orbit->y, 1, MPFR_RNDN);
    if (site->formula == FORMULA_BURNING_SHIP)
        mpfr_abs(orbit->y, orbit->y, MPFR_RNDN);
    else if (site->formula == FORMULA_TRICORN)
        mpfr_neg(orbit->y, orbit->y, MPFR_RNDN);
    mpfr_add(orbit->y, orbit->y, orbit->c_im, MPFR_RNDN);
    mpfr_mul(orbit->x, orbit->sum, orbit->difference, MPFR_RNDN);
    mpfr_add(orbit->x, orbit->x, orbit->c_re, MPFR_RNDN);
    orbit->length++;
}

static struct wide exact_gap(struct orbit *orbit)
{
    MPFR_DECL_INIT(radius2, 2 * 53);
    mpfr_set_d(radius2, orbit->site->escape_radius, MPFR_RNDN);
    mpfr_sqr(radius2, radius2, MPFR_RNDN);
    mpfr_sqr(orbit->sum, orbit->x, MPFR_RNDN);
    mpfr_sqr(orbit->difference, orbit->y, MPFR_RNDN);
    mpfr_sub(orbit->sum, radius2, orbit->sum, MPFR_RNDN);
    mpfr_sub(orbit->sum, orbit->sum, orbit->difference, MPFR_RNDN);
    return wide_from_mpfr(orbit->sum);
}

static struct deep_point current_point(struct orbit *orbit)
{
    struct deep_point point;
    point.x = wide_to_table(wide_from_mpfr(orbit->x), &point.x_exponent);
    point.y = wide_to_table(wide_from_mpfr(orbit->y), &point.y_exponent);
    double radius2 = orbit->site->escape_radius * orbit->site->escape_radius;
    struct wide gap = wide_of(radius2 - (point.x * point.x + point.y * point.y));
    if (fabs(wide_to_double(gap)) < GAP_NEEDS_MPFR * radius2) {
        gap = exact_gap(orbit);
        orbit->grazes |= fabs(wide_to_double(gap)) < GAP_GRAZES * radius2;
    }
    point.gap = (float)frexp(gap.mantissa, &point.gap_exponent);
    point.gap_exponent += (int32_t)gap.exponent;
    return point;
}

/* The derivative counts from the nearest approach to 0, since the one step from there may shrink it
 * without bound whether or not the orbit goes on to escape. */
static void follow_pull(struct orbit *orbit, struct wide size)
{
    if (orbit->length == 0 || wide_less(wide_scale(size, 2), orbit->nearest)) {
        orbit->nearest = size;
        orbit->pull = wide_of(1);
        orbit->age = 0;
        return;
    }
    orbit->pull = wide_mul(orbit->pull, wide_scale(size, 2));
    double age = ++orbit->age, pull = wide_to_double(orbit->pull);
    if (pull * age * age > SQUEEZE_FLOOR)
        orbit->noise += 1 / pull;
}

/* Samples rebase at the last point, and lose least where it is small. */
static void end_near_zero(struct orbit *orbit, struct tables *tables)
{
    const struct deep_point *points = tables->points + orbit->first;
    struct wide least = matrix_size(point_matrix(points + orbit->length));
    for (uint32_t i = orbit->length, from = orbit->length - orbit->age / 2; i-- > from;) {
        struct wide size = matrix_size(point_matrix(points + i));
        if (wide_less(size, least)) {
            least = size;
            orbit->length = i;
        }
    }
    tables->point_count = orbit->first + orbit->length + 1;
}

static enum orbit_end judge(struct orbit *orbit, struct wide size)
{
    struct wide spread = wide_mul(orbit->reach, matrix_size(orbit->slope));
    if (orbit->length > 0 && wide_less(size, wide_scale(spread, PERIOD_REACHES)))
        return ORBIT_PERIODIC;
    /* Just past the radius, samples that are still inside may be too near Z to do without it. */
    if (orbit->length > 0 && wide_to_double(size) > 2 * orbit->site->escape_radius)
        return ORBIT_ESCAPED;
    if (orbit->length == orbit->site->limit)
        return ORBIT_AT_LIMIT;
    follow_pull(orbit, size);
    return wide_to_double(orbit->pull) < SETTLED_PULL ? ORBIT_SETTLED : ORBIT_UNFINISHED;
}

enum status orbit_advance(struct orbit *orbit, struct tables *tables, struct error *err)
{
    for (long work = 0; work < SLICE_WORK && orbit->end == ORBIT_UNFINISHED;) {
        if (orbit->length == 0)
            orbit->first = tables->point_count;
        struct deep_point point = current_point(orbit);
        TRY(tables_add_point(tables, &point, err));
        orbit->end = judge(orbit, matrix_size(point_matrix(&point)));
        if (orbit->end == ORBIT_UNFINISHED)
            step(orbit, &point);
        else if (orbit->end == ORBIT_SETTLED)
            end_near_zero(orbit, tables);
        long limbs = mpfr_get_prec(orbit->x) / GMP_NUMB_BITS + 8;
        work += limbs * limbs;
    }
    return STATUS_OK;
}

double orbit_progress(const struct orbit *orbit)
{
    if (orbit->end != ORBIT_UNFINISHED)
        return 1;
    double bits_gained = (double)MAX(0, wide_log2(matrix_size(orbit->slope)));
    double bits_needed = (double)MAX(1, -wide_log2(orbit->reach));
    return MIN(1, MAX(bits_gained / bits_needed, (double)orbit->length / orbit->site->limit));
}
