#include "tests/bench/baselines/perturbation.h"

#include <math.h>

static uint32_t steps_of(const struct perturbed_picture *picture, double dc_x, double dc_y)
{
    double dx = 0, dy = 0;
    uint32_t index = 0;
    for (uint32_t step = 1; step < picture->limit; step++) {
        double sum_x = 2 * picture->orbit[index][0] + dx, sum_y = 2 * picture->orbit[index][1] + dy;
        double next_x = fma(sum_x, dx, fma(-sum_y, dy, dc_x));
        dy = fma(sum_x, dy, fma(sum_y, dx, dc_y));
        dx = next_x;
        index++;
        double x = picture->orbit[index][0] + dx, y = picture->orbit[index][1] + dy;
        double norm = fma(x, x, y * y);
        if (norm > picture->radius2)
            return step;
        if (__builtin_expect(norm < fma(dx, dx, dy * dy) || index == picture->orbit_steps, 0)) {
            dx = x;
            dy = y;
            index = 0;
        }
    }
    return picture->limit;
}

static uint64_t render(const struct perturbed_picture *picture)
{
    double middle = (picture->side - 1) / 2.0;
    uint64_t steps = 0;
    for (uint32_t row = 0; row < picture->side; row++)
        for (uint32_t column = 0; column < picture->side; column++)
            steps += steps_of(picture, (column - middle) * picture->spacing,
                              (middle - row) * picture->spacing);
    return steps;
}

const struct perturbation VARIANT(perturbation) = {render};
