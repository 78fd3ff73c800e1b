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
