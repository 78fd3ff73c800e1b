#include "tests/bench/baselines/hybrids.h"

#include <math.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct xy {
    double x, y;
};

/* a b + c */
ALWAYS_INLINE struct xy product_add(struct xy a, struct xy b, struct xy c)
{
    return (struct xy){fma(a.x, b.x, fma(-a.y, b.y, c.x)), fma(a.x, b.y, fma(a.y, b.x, c.y))};
}

ALWAYS_INLINE struct xy product(struct xy a, struct xy b)
{
    return (struct xy){fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x)};
}

/* k a + b */
ALWAYS_INLINE struct xy times_add(double k, struct xy a, struct xy b)
{
    return (struct xy){fma(k, a.x, b.x), fma(k, a.y, b.y)};
}

ALWAYS_INLINE struct xy times(double k, struct xy a)
{
    return (struct xy){k * a.x, k * a.y};
}

/* |a + d| - |a| */
ALWAYS_INLINE double fold(double a, double d)
{
    if (a >= 0)
        return a + d >= 0 ? d : -(2 * a + d);
    return a + d > 0 ? 2 * a + d : -d;
}

ALWAYS_INLINE struct xy square(struct xy z, struct xy d, struct xy dc)
{
    return product_add(times_add(2, z, d), d, dc);
}

ALWAYS_INLINE struct xy cube(struct xy z, struct xy d, struct xy dc)
{
    return product_add(product_add(times_add(3, z, d), d, times(3, product(z, z))), d, dc);
}

ALWAYS_INLINE struct xy fifth(struct xy z, struct xy d, struct xy dc)
{
    struct xy z2 = product(z, z), sum = product_add(times_add(5, z, d), d, times(10, z2));
    sum = product_add(sum, d, times(10, product(z2, z)));
    return product_add(product_add(sum, d, times(5, product(z2, z2))), d, dc);
}

ALWAYS_INLINE struct xy step(enum hybrid formula, uint32_t phase, struct xy z, struct xy d,
                             struct xy dc)
{
    if (formula == CUBIC_SHIP || (formula == SHIP_IN_THREE && phase == 2)) {
        d = (struct xy){fold(z.x, d.x), fold(z.y, d.y)};
        z = (struct xy){fabs(z.x), fabs(z.y)};
    }
    if (formula == CELTIC) {
        d = product(times_add(2, z, d), d);
        return (struct xy){fold(product(z, z).x, d.x) + dc.x, d.y + dc.y};
    }
    if (formula == FIFTH)
        return fifth(z, d, dc);
    if (formula == SHIP_IN_THREE || (formula == SQUARE_THEN_CUBE && phase == 0))
        return square(z, d, dc);
    return cube(z, d, dc);
}

ALWAYS_INLINE uint32_t steps_of(enum hybrid formula, const struct hybrid_picture *picture,
                                struct xy dc)
{
    const uint32_t period = formula == SHIP_IN_THREE ? 3 : formula == SQUARE_THEN_CUBE ? 2 : 1;
    double(*at)[2] = picture->orbits[0], (*end)[2] = at + picture->orbit_steps[0];
    struct xy d = {0, 0};
    for (uint32_t count = 1, phase = 0; count < picture->limit; count++) {
        d = step(formula, phase, (struct xy){at[0][0], at[0][1]}, d, dc);
        phase = phase + 1 == period ? 0 : phase + 1;
        at++;
        struct xy z = {at[0][0] + d.x, at[0][1] + d.y};
        double norm = fma(z.x, z.x, z.y * z.y);
        if (norm > picture->radius2)
            return count;
        if (__builtin_expect(norm < fma(d.x, d.x, d.y * d.y) || at == end, 0)) {
            d = z;
            at = picture->orbits[phase];
            end = at + picture->orbit_steps[phase];
        }
    }
    return picture->limit;
}

ALWAYS_INLINE uint64_t render_formula(enum hybrid formula, const struct hybrid_picture *picture)
{
    double middle = (picture->side - 1) / 2.0;
    uint64_t steps = 0;
    for (uint32_t row = 0; row < picture->side; row++)
        for (uint32_t column = 0; column < picture->side; column++)
            steps += steps_of(formula, picture,
                              times(picture->spacing, (struct xy){column - middle, middle - row}));
    return steps;
}

static uint64_t render(const struct hybrid_picture *picture)
{
    switch (picture->formula) {
    case CUBIC:
        return render_formula(CUBIC, picture);
    case FIFTH:
        return render_formula(FIFTH, picture);
    case CUBIC_SHIP:
        return render_formula(CUBIC_SHIP, picture);
    case CELTIC:
        return render_formula(CELTIC, picture);
    case SHIP_IN_THREE:
        return render_formula(SHIP_IN_THREE, picture);
    default:
        return render_formula(SQUARE_THEN_CUBE, picture);
    }
}

const struct hybrids VARIANT(hybrids) = {render};
