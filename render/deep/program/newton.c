#include "render/deep/program/newton.h"

#include "render/deep/program/matrix.h"

void newton_point(struct precise *out, const struct precise *point, unsigned k, long depth)
{
    precise_copy(out, point);
    if (k)
        precise_move(out, ext_make(k == 1, -depth), ext_make(k == 2, -depth),
                     depth + 2 * GMP_NUMB_BITS);
}

static void subtract_at(mpfr_t from, const mpfr_t part, long bits)
{
    mpfr_prec_round(from, MAX(bits, mpfr_get_prec(from)), MPFR_RNDN);
    mpfr_sub(from, from, part, MPFR_RNDN);
}

void newton_turn(struct precise values[NEWTON_VALUES], long bits)
{
    const struct precise *f = &values[0], *x = &values[1];
    struct precise *y = &values[2];
    mpfr_set_prec(y->re, MAX(bits, mpfr_get_prec(f->re)));
    mpfr_set_prec(y->im, MAX(bits, mpfr_get_prec(f->im)));
    mpfr_sub(y->re, f->im, x->im, MPFR_RNDN);
    mpfr_sub(y->im, x->re, f->re, MPFR_RNDN);
    mpfr_add(y->re, y->re, f->re, MPFR_RNDN);
    mpfr_add(y->im, y->im, f->im, MPFR_RNDN);
}

bool newton_step(struct precise *step, struct precise values[NEWTON_VALUES], long depth, long bits)
{
    const struct precise *f = &values[0], *x = &values[1], *y = &values[2];
    for (unsigned k = 1; k < NEWTON_VALUES; k++) {
        subtract_at(values[k].re, f->re, bits);
        subtract_at(values[k].im, f->im, bits);
    }
    mpfr_t determinant;
    mpfr_init2(determinant, bits);
    mpfr_fmms(determinant, x->re, y->im, y->re, x->im, MPFR_RNDN);
    mpfr_mul_2si(determinant, determinant, depth, MPFR_RNDN);
    mpfr_set_prec(step->re, bits);
    mpfr_set_prec(step->im, bits);
    mpfr_fmms(step->re, y->im, f->re, y->re, f->im, MPFR_RNDN);
    mpfr_fmms(step->im, x->re, f->im, x->im, f->re, MPFR_RNDN);
    mpfr_div(step->re, step->re, determinant, MPFR_RNDN);
    mpfr_div(step->im, step->im, determinant, MPFR_RNDN);
    bool regular = mpfr_regular_p(determinant);
    mpfr_clear(determinant);
    return regular;
}

void newton_take(struct precise *point, const struct precise *step, unsigned times, long bits)
{
    for (unsigned i = 0; i < times; i++) {
        subtract_at(point->re, step->re, bits);
        subtract_at(point->im, step->im, bits);
    }
}

struct ext precise_size(const struct precise *point)
{
    return vector_size((struct ext[]){ext_from_mpfr(point->re), ext_from_mpfr(point->im)});
}
