/* What a compiler of programs would write: the language's own operations, on four vectors at a time
 * that stay in registers until their last sample has escaped. */
#include "tests/bench/baselines/by_hand.h"

#include "kernels/operations.h"
#include "kernels/sampler.h"

enum { VECTORS = 4 };

typedef struct point hand_step(struct point z, struct point c, uint32_t n);

INLINE void iterate_group(const frame_t *frame, hand_step *step, int column, int row, uint32_t *out)
{
    struct point z[VECTORS] = {0}, c[VECTORS];
    word survived[VECTORS] = {0};
    mask alive[VECTORS];
    real radius2 = r_splat(frame->radius2);
#pragma GCC unroll 4
    for (int v = 0; v < VECTORS; v++) {
        c[v] = sample_point(frame, r_iota() + (scalar)(column + v * LANES), r_splat((scalar)row));
        alive[v] = point_within(z[v], radius2);
    }
    for (uint32_t n = 1; n <= frame->limit; n++) {
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            z[v] = step(z[v], c[v], n);
            alive[v] = m_and(alive[v], point_within(z[v], radius2));
            survived[v] = w_count(survived[v], alive[v]);
        }
        if (!m_any(m_or(m_or(alive[0], alive[1]), m_or(alive[2], alive[3]))))
            break;
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < VECTORS; v++)
        w_store_counts(out + v * LANES, w_select(alive[v], w_splat(0), survived[v] + 1));
}

INLINE void iterate(const frame_t *frame, hand_step *step, uint32_t *counts)
{
    for (int row = 0; row < frame->rows; row++)
        for (int column = 0; column < frame->columns; column += VECTORS * LANES)
            iterate_group(frame, step, column, row, &counts[row * frame->columns + column]);
}

#define STEP(name)                                                  \
    INLINE struct point name##_step(struct point z, struct point c, \
                                    uint32_t n __attribute__((unused)))

STEP(cubic)
{
    return complex_cube_add(z, c);
}

STEP(quartic)
{
    return complex_square_add(complex_square(z), point_of(c.y / -2, c.x / 2));
}

STEP(fifth)
{
    return complex_multiply_add(complex_square(complex_square(z)), z, c);
}

STEP(celtic)
{
    struct point w = complex_square(z);
    return point_of(r_abs(w.x) + c.x, w.y + c.y);
}

STEP(cubic_ship)
{
    return complex_cube_add(point_of(r_abs(z.x), r_abs(z.y)), c);
}

STEP(three_terms)
{
    struct point w = complex_square(z);
    w = complex_square_add(w, point_times(w, r_splat(-0.5F)));
    return point_of(w.x + z.x * (scalar)0.3 + c.x, w.y + z.y * (scalar)0.3 + c.y);
}

STEP(hybrid)
{
    return n % 2 == 0 ? complex_cube_add(z, c) : complex_square_add(z, c);
}

STEP(rational)
{
    struct point divisor = point_of(z.x * (scalar)0.1 + 1, z.y * (scalar)0.1);
    return complex_divide(complex_cube_add(z, c), divisor);
}

#define AS_LOOP(name, program)                            \
    static void name(const void *frame, uint32_t *counts) \
    {                                                     \
        const frame_t own = *(const frame_t *)frame;      \
        iterate(&own, name##_step, counts);               \
    }
HAND_FORMULAS(AS_LOOP)

#define AS_ENTRY(name, program) name,
const struct by_hand VARIANT(by_hand) = {HAND_FORMULAS(AS_ENTRY)};
