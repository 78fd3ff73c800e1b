/* kernels/cpu/attractor.h: shows that c is inside the Mandelbrot set, by finding its attracting
 * cycle. An orbit may take thousands of periods to settle, and this takes about ten.
 *
 * Newton's method finds a point of the cycle. Ball arithmetic then shows that a disc about it maps
 * into itself, even if every step is off by NOISE, which is many times its rounding. An attracting
 * cycle always draws in the orbit of 0, and this one does so far more strongly than rounding
 * disturbs it, so iterating would give 0 as well. Whatever Newton's method does, only the disc
 * decides. */
#pragma once
#include "kernels/step.h"

enum {
    CYCLE_VECTORS = 2, /* tried at once: with their derivatives, enough to hide the latency */
    NEWTON_ROUNDS = 8,
    MAX_PERIOD = 4096,
    /* Costs, in plain steps. */
    NEWTON_STEP_COST = 2,
    BALL_STEP_COST = 4,
    ROUND_COST = 8,
    PROOF_PERIODS = 16, /* the usual whole, for each step of the period */
};

#define NOISE BY_PRECISION(0x1p-21F, 0x1p-48)
#define LEAST_SLACK BY_PRECISION(0x1p-9F, 0x1p-22) /* 1 - |multiplier|^2 that can outweigh it */

/* A guess for the next samples. Its point is the cycle's nearest to 0, or 0 if that is unknown. */
struct cycle {
    uint32_t period; /* 0 if there is no guess */
    scalar x, y;
};

/* Some samples on trial. */
struct trial {
    struct point c[CYCLE_VECTORS];
    mask inside[CYCLE_VECTORS]; /* first those to try, and then those shown to be */
};

#define EACH_TRIED(v) _Pragma("GCC unroll 8") for (int v = 0; v < CYCLE_VECTORS; v++)

INLINE struct point times_twice(struct point a, struct point z)
{
    struct point twice = {z.x + z.x, z.y + z.y};
    return (struct point){r_fma(a.x, twice.x, -a.y * twice.y), r_fma(a.x, twice.y, a.y * twice.x)};
}

INLINE real taxicab(struct point a)
{
    return r_abs(a.x) + r_abs(a.y);
}

/* Moves each z towards a point of that period, and sizes its disc. Near 0 a period takes z to about
 * gain z^2 + constant, so a multiplier m attracts a disc of radius (1 - |m|) / |gain|. Drops the
 * samples that are hopeless, and returns whether another round may help the rest. */
INLINE bool newton_round(struct trial *trial, uint32_t period, struct point *z, real *radius)
{
    struct point now[CYCLE_VECTORS], gain[CYCLE_VECTORS];
    EACH_TRIED (v) {
        now[v] = formula_step(FOLD_NONE, z[v], trial->c[v]);
        gain[v] = (struct point){r_splat(1), r_splat(0)};
    }
    for (uint32_t step = 1; step < period; step++) {
        EACH_TRIED (v) {
            gain[v] = times_twice(gain[v], now[v]);
            now[v] = formula_step(FOLD_NONE, now[v], trial->c[v]);
        }
    }
    bool unsettled = false;
    EACH_TRIED (v) {
        struct point multiplier = times_twice(gain[v], z[v]);
        struct point miss = {now[v].x - z[v].x, now[v].y - z[v].y};
        struct point slope = {ONE - multiplier.x, -multiplier.y};
        real scale = r_divide(r_splat(1), point_norm(slope));
        struct point move = {r_fma(miss.x, slope.x, miss.y * slope.y) * scale,
                             r_fma(miss.y, slope.x, -miss.x * slope.y) * scale};
        z[v] = (struct point){z[v].x + move.x, z[v].y + move.y};
        real slack = ONE - point_norm(times_twice(gain[v], z[v]));
        real moved = taxicab(move) * taxicab(gain[v]);
        radius[v] = r_divide(slack, taxicab(gain[v]) * 5);
        mask hopeful = m_and(r_lt(moved, r_splat(2)), r_lt(-4 * moved, slack));
        mask in_doubt = r_lt(r_abs(slack) + LEAST_SLACK, moved * 8);
        trial->inside[v] = m_and(trial->inside[v], hopeful);
        unsettled |= m_any(m_and(trial->inside[v], in_doubt));
    }
    return unsettled;
}

/* Keeps the samples whose disc maps into itself. A step takes a disc of radius r about z to within
 * (2 |z| + r) r of its centre's image. */
INLINE void follow_discs(struct trial *trial, uint32_t period, const struct point *z,
                         const real *radius)
{
    struct point now[CYCLE_VECTORS];
    real r[CYCLE_VECTORS];
    EACH_TRIED (v) {
        now[v] = z[v];
        r[v] = radius[v];
    }
    for (uint32_t step = 0; step < period; step++) {
        EACH_TRIED (v) {
            r[v] = r_fma(r_fma(r_sqrt(point_norm(now[v])), r_splat(2), r[v]), r[v], r_splat(NOISE));
            now[v] = formula_step(FOLD_NONE, now[v], trial->c[v]);
        }
    }
    EACH_TRIED (v) {
        real miss = taxicab((struct point){now[v].x - z[v].x, now[v].y - z[v].y});
        trial->inside[v] = m_and(trial->inside[v], r_lt(miss + r[v], radius[v]));
    }
}

INLINE int count_inside(const struct trial *trial)
{
    int count = 0;
    EACH_TRIED (v)
        count += __builtin_popcount(m_bits(trial->inside[v]));
    return count;
}

/* Tries the guess, and moves it to the last sample that it fits. Returns the cost. */
SELDOM uint32_t try_cycle(struct trial *restrict trial, struct cycle *restrict cycle)
{
    struct point z[CYCLE_VECTORS];
    real radius[CYCLE_VECTORS];
    EACH_TRIED (v)
        z[v] = (struct point){r_splat(cycle->x), r_splat(cycle->y)};
    uint32_t rounds = 1;
    while (newton_round(trial, cycle->period, z, radius) && rounds < NEWTON_ROUNDS)
        rounds++;
    uint32_t cost = rounds * (NEWTON_STEP_COST * cycle->period + ROUND_COST);
    EACH_TRIED (v)
        trial->inside[v] = m_and(trial->inside[v], r_lt(r_splat(0), radius[v]));
    if (!count_inside(trial))
        return cost;
    follow_discs(trial, cycle->period, z, radius);
    EACH_TRIED (v) {
        if (m_any(trial->inside[v])) {
            int last = 31 - __builtin_clz(m_bits(trial->inside[v]));
            cycle->x = z[v].x[last];
            cycle->y = z[v].y[last];
        }
    }
    return cost + BALL_STEP_COST * cycle->period;
}

/* Looks for the period of the sample at re + i im, which is among the trial's. It can only be a
 * step at which the orbit comes nearer to 0 than ever before, and near enough to undo the
 * stretching of the steps so far. Stops at `longest`, or once it has cost `budget`. Returns the
 * cost. */
SELDOM uint32_t find_cycle(const struct trial *trial, scalar re, scalar im, uint32_t longest,
                           uint32_t budget, struct cycle *found)
{
    uint32_t cost = 0;
    scalar x = re, y = im, nearest = 4, stretch = 1; /* both squared */
    for (uint32_t period = 1; period <= longest && cost < budget; period++, cost++) {
        scalar norm = x * x + y * y, next_x = x * x - y * y + re;
        if (norm < nearest && norm * stretch < ONE && stretch * NOISE < ONE / 16) {
            struct trial attempt = *trial;
            struct cycle guess = {.period = period};
            cost += try_cycle(&attempt, &guess);
            if (count_inside(&attempt)) {
                *found = guess;
                break;
            }
        }
        nearest = norm < nearest ? norm : nearest;
        stretch *= 4 * norm;
        y = 2 * x * y + im;
        x = next_x;
    }
    return cost;
}
