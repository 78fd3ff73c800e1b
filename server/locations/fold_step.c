#include "server/locations/fold_step.h"

#include <complex.h>
#include <math.h>

#include "render/formula/evaluate.h"
#include "render/util.h"

enum { PROBES = 24 };

/* A spiral from 0.3 to about 20, so that the parts of every power take both signs. */
static double complex probe(int index)
{
    return 0.3 * cexp(__builtin_complex(0.18 * index, 0.4 + 2.399963 * index));
}

static double complex fold(double complex z, unsigned folds)
{
    double x = folds & ABS_X ? fabs(creal(z)) : creal(z);
    double y = folds & ABS_Y ? fabs(cimag(z)) : cimag(z);
    return __builtin_complex(folds & NEG_X ? -x : x, folds & NEG_Y ? -y : y);
}

static double complex without_c(struct fold_step step, double complex z)
{
    return fold(cpow(fold(z, step.before), step.power), step.after);
}

static bool near(double complex a, double complex b)
{
    return cabs(a - b) <= 1e-12 * cabs(b);
}

bool fold_steps_agree(struct fold_step a, struct fold_step b)
{
    for (int i = 0; i < PROBES; i++)
        if (!near(without_c(a, probe(i)), without_c(b, probe(i))))
            return false;
    return true;
}

/* Finds the simplest that is the formula's step number n. */
static bool fit_step(const struct step_formula *formula, double n, struct fold_step *step)
{
    double complex next[PROBES];
    for (int i = 0; i < PROBES; i++)
        next[i] = formula_evaluate(formula, probe(i), probe(PROBES - i), n);
    *step = (struct fold_step){.power = round(log2(cabs(formula_evaluate(formula, 2, 0, n))))};
    if (!(step->power >= 2 && step->power <= MAX_POWER))
        return false;
    for (step->after = 0; step->after <= ALL_FOLDS; step->after++) {
        for (unsigned k = 0; k <= ALL_FOLDS; k++) {
            /* The conjugate is the usual spelling, so NEG_Y is tried before NEG_X. */
            step->before = (k & (ABS_X | ABS_Y)) | (k & NEG_X) << 1 | (k & NEG_Y) >> 1;
            int i = 0;
            while (i < PROBES && near(next[i], without_c(*step, probe(i)) + probe(PROBES - i)))
                i++;
            if (i == PROBES)
                return true;
        }
    }
    return false;
}

size_t fold_steps_of(const struct step_formula *formula, struct fold_step steps[MAX_PERIOD])
{
    struct fold_step seen[2 * MAX_PERIOD], late;
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        if (!fit_step(formula, (double)i + 1, &seen[i]))
            return 0;
    for (size_t period = 1; period <= MAX_PERIOD; period++) {
        size_t i = period;
        while (i < COUNT_OF(seen) && fold_steps_agree(seen[i], seen[i - period]))
            i++;
        steps[period - 1] = seen[period - 1];
        if (i == COUNT_OF(seen))
            return fit_step(formula, 1 + (double)period * 1e7, &late) &&
                           fold_steps_agree(late, seen[0])
                       ? period
                       : 0;
    }
    return 0;
}
