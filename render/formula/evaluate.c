#include "render/formula/evaluate.h"

#include <complex.h>
#include <math.h>

#include "render/formula/iteration.h"

double complex formula_evaluate(const struct step_formula *formula, double complex z,
                                double complex c, double n)
{
    double inputs[INPUT_COUNT], results[PART_COUNT];
    for (size_t i = 0; i < INPUT_COUNT; i++)
        inputs[i] = NAN;
    inputs[INPUT_Z_RE] = creal(z);
    inputs[INPUT_Z_IM] = cimag(z);
    inputs[INPUT_C_RE] = creal(c);
    inputs[INPUT_C_IM] = cimag(c);
    inputs[INPUT_N] = n;
    routine_kernel_scalar_f64.evaluate(&formula->counts->step.routine, inputs, results);
    return __builtin_complex(results[PART_Z_RE], results[PART_Z_IM]);
}

/* Terms that cancel, as those of exp(z) - 1 do, lose the tiny z and so give another factor. */
bool formula_is_linear_at_zero(const struct step_formula *formula, double complex c,
                               double complex direction)
{
    const struct routine *step = formula->counts->code.step;
    if (formula->stop || !formula->holomorphic || step->reads_n || step->reads_previous ||
        formula_evaluate(formula, 0, c, 1) != 0)
        return false;
    double complex z = direction / cabs(direction) * LINEAR_WITHIN;
    double complex factor = formula_evaluate(formula, 0x1p-100, c, 1) * 0x1p100;
    return cabs(formula_evaluate(formula, z, c, 1) / z - factor) < fmax(1, cabs(factor)) * 0x1p-14;
}
