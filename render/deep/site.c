#include "render/deep/site.h"

/* A Julia set's centre that is within this many reaches of 0 gives way to it. */
#define NEAR_CRITICAL 4

int32_t site_exponent(const struct site *site)
{
    return (int32_t)wide_log2(site->spacing);
}

double site_samples(const struct site *site)
{
    return wide_to_double(wide_div(site->reach, site->spacing));
}

/* A tile skips fewer steps the further it is from its reference, and a screenful that straddles
 * squares computes several. Depth makes the first matter less and the second more. */
unsigned site_tiles(long exponent)
{
    return 1U << MAX(3, MIN(2 - exponent / 32, 12));
}

static double in_units(const struct site *site, const mpfr_t value)
{
    struct wide wide = wide_from_mpfr(value);
    return shifted(wide.mantissa, wide.exponent - site_exponent(site));
}

/* Sets `along` to the distance from the root's middle to the middle of the tile's square,
 * and returns how many tiles further the tile's own middle is. The root's middle is one
 * of those points, because that is where users look first. */
static double find_shared_middle(mpfr_t along, const struct geometry *g, const mpz_t index,
                                 unsigned side)
{
    mpfr_t tile;
    mpfr_init2(tile, mpfr_get_prec(along));
    mpfr_set_ui_2exp(tile, 1, (mpfr_exp_t)g->tile_z - 1, MPFR_RNDN);
    mpfr_z_sub(tile, index, tile, MPFR_RNDN);
    mpfr_add_d(tile, tile, 0.5, MPFR_RNDN);
    mpfr_div_ui(along, tile, side, MPFR_RNDN);
    mpfr_round(along, along);
    mpfr_mul_ui(along, along, side, MPFR_RNDN);
    mpfr_sub(tile, tile, along, MPFR_RNDN);
    double further = mpfr_get_d(tile, MPFR_RNDN);
    mpfr_clear(tile);
    mpfr_div_2ui(along, along, g->tile_z, MPFR_RNDN);
    mpfr_mul(along, along, g->root_span, MPFR_RNDN);
    return further;
}

/* Moves c to the middle of the tile's square, and returns how many tiles across that is. */
static double anchor_tile(struct site *site, const struct plan *plan, struct frame_f64 *placement)
{
    const struct geometry *g = &plan->geometry;
    mpfr_ptr re = site->c_re, im = site->c_im;
    unsigned side = site_tiles(site_exponent(site));
    double u = 2.0 * placement->columns * find_shared_middle(re, g, g->tile_x, side);
    double v = -2.0 * placement->rows * find_shared_middle(im, g, g->tile_y, side);
    if (!plan->view.flip)
        mpfr_neg(im, im, MPFR_RNDN);
    geometry_turn(re, im, plan->view.rotate);
    mpfr_add(re, re, g->root_re, MPFR_RNDN);
    mpfr_add(im, im, g->root_im, MPFR_RNDN);
    placement->re = u * placement->re_u + v * placement->re_v;
    placement->im = u * placement->im_u + v * placement->im_v;
    return MIN(side, shifted(1, g->tile_z));
}

/* No derivative describes what the first step does to a picture around the critical point, so such
 * a picture starts on the critical orbit. */
static void prefer_critical_point(struct site *site, struct frame_f64 *placement)
{
    struct wide distance =
        matrix_size(matrix_of_complex(wide_from_mpfr(site->z_re), wide_from_mpfr(site->z_im)));
    if (!wide_less(distance, wide_scale(site->reach, NEAR_CRITICAL)))
        return;
    placement->re += in_units(site, site->z_re);
    placement->im += in_units(site, site->z_im);
    site->reach = wide_add(site->reach, distance);
    mpfr_set_zero(site->z_re, 1);
    mpfr_set_zero(site->z_im, 1);
}

static void init_copy(mpfr_t to, const mpfr_t from)
{
    mpfr_init2(to, mpfr_get_prec(from));
    mpfr_set(to, from, MPFR_RNDN);
}

void site_init(struct site *site, const struct plan *plan, struct frame_f64 *placement)
{
    const struct geometry *g = &plan->geometry;
    *site = (struct site){
        .formula = plan->f64.formula,
        .julia = plan->f64.julia,
        .shortcuts = plan->f64.shortcuts,
        .limit = plan->f64.limit,
        .escape_radius = plan->view.escape_radius,
        .spacing = wide_from_mpfr(g->spacing),
    };
    *placement = plan->f64;
    placement->re = placement->im = placement->re_low = placement->im_low = 0;
    placement->re_u = in_units(site, g->re_u);
    placement->re_v = in_units(site, g->re_v);
    placement->im_u = in_units(site, g->im_u);
    placement->im_v = in_units(site, g->im_v);

    init_copy(site->c_re, g->tile ? g->root_re : g->re);
    init_copy(site->c_im, g->tile ? g->root_im : g->im);
    init_copy(site->z_re, g->julia_re);
    init_copy(site->z_im, g->julia_im);
    double across = g->tile ? anchor_tile(site, plan, placement) : 1;
    double columns = placement->columns, rows = placement->rows;
    site->reach = wide_scale(site->spacing, across * sqrt(columns * columns + rows * rows) / 2);
    if (site->julia) {
        mpfr_swap(site->c_re, site->z_re);
        mpfr_swap(site->c_im, site->z_im);
        prefer_critical_point(site, placement);
    }
}

void site_clear(struct site *site)
{
    mpfr_clears(site->c_re, site->c_im, site->z_re, site->z_im, NULL);
}

static bool same_wide(struct wide a, struct wide b)
{
    return a.mantissa == b.mantissa && a.exponent == b.exponent;
}

bool site_equal(const struct site *a, const struct site *b)
{
    return a->formula == b->formula && a->julia == b->julia && a->shortcuts == b->shortcuts &&
           a->limit == b->limit && a->escape_radius == b->escape_radius &&
           same_wide(a->spacing, b->spacing) && same_wide(a->reach, b->reach) &&
           mpfr_equal_p(a->c_re, b->c_re) && mpfr_equal_p(a->c_im, b->c_im) &&
           mpfr_equal_p(a->z_re, b->z_re) && mpfr_equal_p(a->z_im, b->z_im);
}
