#include "render/deep/view.h"

#include "render/formula/deep/form.h"

/* A Julia set's centre that is within this many reaches of 0 gives way to it. */
#define NEAR_CRITICAL 4
/* From this far, the centre of a formula with other critical points may be one of those. */
#define FAR_FROM_ZERO 0x1p-4

int32_t deep_view_exponent(const struct deep_view *view)
{
    return (int32_t)ext_log2(view->spacing);
}

double deep_view_samples(const struct deep_view *view)
{
    return ext_to_double(ext_div(view->reach, view->spacing));
}

double deep_view_direct_above(const struct deep_view *view, double gain)
{
    return MAX(view->margins->least_direct,
               gain * deep_view_samples(view) * view->margins->direct_error);
}

/* A tile skips fewer steps the further it is from its reference, and a screenful that straddles
 * squares computes several. Depth makes the first matter less and the second more. */
unsigned tiles_per_reference(long exponent)
{
    return 1U << MAX(3, MIN(2 - exponent / 32, 12));
}

static double in_units(const struct deep_view *view, const mpfr_t value)
{
    struct ext wide = ext_from_mpfr(value);
    return shifted(wide.mantissa, wide.exponent - deep_view_exponent(view));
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
static double anchor_tile(struct deep_view *view, const struct plan *plan,
                          struct frame_f64 *placement)
{
    const struct geometry *g = &plan->geometry;
    mpfr_ptr re = view->orbit.c_re, im = view->orbit.c_im;
    unsigned side = MIN(tiles_per_reference(deep_view_exponent(view)), view->margins->most_tiles);
    double u = 2.0 * placement->columns * find_shared_middle(re, g, g->tile_x, side);
    double v = -2.0 * placement->rows * find_shared_middle(im, g, g->tile_y, side);
    geometry_orient(re, im, &plan->view);
    mpfr_add(re, re, g->root_re, MPFR_RNDN);
    mpfr_add(im, im, g->root_im, MPFR_RNDN);
    mpfr_prec_round(re, mpfr_get_prec(g->re), MPFR_RNDN); /* as a picture about it has it */
    mpfr_prec_round(im, mpfr_get_prec(g->im), MPFR_RNDN);
    placement->re = u * placement->re_u + v * placement->re_v;
    placement->im = u * placement->im_u + v * placement->im_v;
    return MIN(side, shifted(1, g->tile_z));
}

/* No derivative describes what the first step does to a picture around the critical point, so such
 * a picture starts on the critical orbit. */
static void prefer_critical_point(struct deep_view *view, struct frame_f64 *placement)
{
    struct ext distance = matrix_size(
        matrix_of_complex(ext_from_mpfr(view->orbit.z_re), ext_from_mpfr(view->orbit.z_im)));
    bool has_others = view->form && view->form->steps[view->form->step_at[0]].cancels;
    if (!ext_less(distance, ext_scale(view->reach, NEAR_CRITICAL)) ||
        (has_others && ext_less(ext_of(FAR_FROM_ZERO), distance)))
        return;
    placement->re += in_units(view, view->orbit.z_re);
    placement->im += in_units(view, view->orbit.z_im);
    view->reach = ext_add(view->reach, distance);
    mpfr_set_zero(view->orbit.z_re, 1);
    mpfr_set_zero(view->orbit.z_im, 1);
}

/* Gives the placement the picture's basis, about 0. */
static void scale_basis(const struct deep_view *view, const struct geometry *g,
                        struct frame_f64 *placement)
{
    placement->re = placement->im = placement->re_low = placement->im_low = 0;
    placement->re_u = in_units(view, g->re_u);
    placement->re_v = in_units(view, g->re_v);
    placement->im_u = in_units(view, g->im_u);
    placement->im_v = in_units(view, g->im_v);
}

void deep_view_init(struct deep_view *view, const struct plan *plan, struct frame_f64 *placement)
{
    const struct geometry *g = &plan->geometry;
    *view = (struct deep_view){
        .orbit = {.folds = plan->formula->folds,
                  .julia = plan->f64.julia,
                  .escape_radius = plan->view.escape_radius},
        .real_bits = plan->real_bits,
        .margins = margins_for(plan->real_bits),
        .form = form_retain(plan->form),
        .shortcuts = plan->f64.shortcuts,
        .limit = plan->view.iterations,
        .spacing = ext_from_mpfr(g->spacing),
        .shared = !plan->view.timed,
    };
    *placement = plan->f64;
    scale_basis(view, g, placement);

    struct orbit_key *key = &view->orbit;
    orbit_key_init(key, g->tile ? g->root_re : g->re, g->tile ? g->root_im : g->im, g->julia_re,
                   g->julia_im);
    double across = g->tile ? anchor_tile(view, plan, placement) : 1;
    double columns = placement->columns, rows = placement->rows;
    double half_diagonal = sqrt(columns * columns + rows * rows) / 2;
    view->reach = ext_scale(view->spacing, across * half_diagonal * g->stretch);
    if (key->julia) {
        mpfr_swap(key->c_re, key->z_re);
        mpfr_swap(key->c_im, key->z_im);
        prefer_critical_point(view, placement);
    }
}

void deep_view_copy(struct deep_view *to, const struct deep_view *from)
{
    *to = *from;
    form_retain(to->form);
    orbit_key_copy(&to->orbit, &from->orbit);
}

void deep_view_clear(struct deep_view *view)
{
    orbit_key_clear(&view->orbit);
    form_release(view->form);
}

static bool same_ext(struct ext a, struct ext b)
{
    return a.mantissa == b.mantissa && a.exponent == b.exponent;
}

static bool same_form(const struct deep_form *a, const struct deep_form *b)
{
    return a && b ? XXH128_isEqual(a->key, b->key) : a == b;
}

bool deep_view_equal(const struct deep_view *a, const struct deep_view *b)
{
    return same_form(a->form, b->form) && a->real_bits == b->real_bits &&
           a->shortcuts == b->shortcuts && a->limit == b->limit &&
           same_ext(a->spacing, b->spacing) && same_ext(a->reach, b->reach) &&
           orbit_key_equal(&a->orbit, &b->orbit);
}
