/* The low half of a square matters only for how it rounds. So each way here leaves most of that
 * out, and adds half of the last place. What is missing can change the result only if the checked
 * bits are then all 1, and in that rare case the whole square is computed. */
#include "render/deep/square.h"

#include <string.h>

#include "render/util.h"

#define HALF ((mp_limb_t)1 << (GMP_NUMB_BITS - 1))
#define UNROLL _Pragma("GCC unroll 64")

typedef unsigned __int128 two_limbs;

/* The integer part is often 0, and near the real axis so is much of y. */
static size_t significant_limbs(const mp_limb_t *number, size_t limbs)
{
    while (limbs > 0 && number[limbs - 1] == 0)
        limbs--;
    return limbs;
}

static void clear_limbs(mp_limb_t *limbs, size_t from, size_t to)
{
    if (from < to)
        memset(limbs + from, 0, (to - from) * sizeof *limbs);
}

static bool is_certain(const mp_limb_t *room, size_t fraction)
{
    return ~room[fraction - 1] >> (GMP_NUMB_BITS - SQUARE_CHECKED_BITS) != 0;
}

static void add_half(mp_limb_t *room, size_t limbs, size_t fraction)
{
    mpn_add_1(room + fraction - 1, room + fraction - 1, (mp_size_t)limbs + 1, HALF);
}

static void square_whole(mp_limb_t *room, const mp_limb_t *number, size_t limbs, size_t fraction)
{
    size_t used = significant_limbs(number, limbs);
    if (used)
        mpn_sqr(room, number, (mp_size_t)used);
    clear_limbs(room, 2 * used, fraction + limbs);
    add_half(room, limbs, fraction);
}

/* ---- Short numbers with one limb of integer part, in code that is unrolled for each length ----
 */

struct column {
    two_limbs low;
    mp_limb_t high;
};

static inline void add_to_column(struct column *column, two_limbs value)
{
    column->high += __builtin_add_overflow(column->low, value, &column->low);
}

static inline __attribute__((always_inline)) void
square_columns(mp_limb_t *restrict room, const mp_limb_t *number, size_t fraction)
{
    two_limbs carry = 0;
    UNROLL
    for (size_t place = MAX(fraction, 2) - 2; place <= 2 * fraction; place++) {
        struct column sum = {0};
        UNROLL
        for (size_t i = MAX(place, fraction) - fraction; i < (place + 1) / 2; i++)
            add_to_column(&sum, (two_limbs)number[i] * number[place - i]);
        sum.high += sum.high;
        add_to_column(&sum, sum.low);
        if (place % 2 == 0)
            add_to_column(&sum, (two_limbs)number[place / 2] * number[place / 2]);
        if (place + 1 == fraction)
            add_to_column(&sum, HALF);
        add_to_column(&sum, carry);
        room[place] = (mp_limb_t)sum.low;
        carry = sum.low >> GMP_NUMB_BITS | (two_limbs)sum.high << GMP_NUMB_BITS;
    }
}

#define SHORT_FRACTIONS(X) \
    X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)
#define DEFINE(fraction)                                                    \
    static void square_##fraction(mp_limb_t *room, const mp_limb_t *number) \
    {                                                                       \
        square_columns(room, number, fraction);                             \
    }
#define NAME(fraction) square_##fraction,
SHORT_FRACTIONS(DEFINE)
static void (*const short_squares[])(mp_limb_t *, const mp_limb_t *) = {SHORT_FRACTIONS(NAME)};

/* ---- Longer ones ---- */

/* Mulders' method: squares the upper part, and adds twice its top times the lower part. */
static void square_in_parts(mp_limb_t *room, const mp_limb_t *number, size_t limbs, size_t fraction)
{
    size_t used = significant_limbs(number, limbs), lower = fraction * 3 / 10;
    size_t top = fraction - 1 - lower; /* so the products left out are below limb fraction - 1 */
    if (lower == 0 || used < top + lower) {
        square_whole(room, number, limbs, fraction);
        return;
    }
    mpn_sqr(room + 2 * lower, number + lower, (mp_size_t)(used - lower));
    clear_limbs(room, 2 * used, fraction + limbs);
    mp_limb_t *cross = room + 2 * limbs;
    size_t cross_limbs = used - top + lower;
    mpn_mul(cross, number + top, (mp_size_t)(used - top), number, (mp_size_t)lower);
    cross[cross_limbs] = mpn_lshift(cross, cross, (mp_size_t)cross_limbs, 1);
    mpn_add(room + top, room + top, (mp_size_t)(fraction + limbs - top), cross,
            (mp_size_t)cross_limbs + 1);
    add_half(room, limbs, fraction);
}

static void square_portably(mp_limb_t *room, const mp_limb_t *number, size_t limbs, size_t fraction)
{
    if (fraction <= COUNT_OF(short_squares) && limbs == fraction + 1)
        short_squares[fraction - 1](room, number);
    else
        square_in_parts(room, number, limbs, fraction);
    if (!is_certain(room, fraction))
        square_whole(room, number, limbs, fraction);
}

#ifdef __x86_64__
static void square_with_vectors(mp_limb_t *room, const mp_limb_t *number, size_t limbs,
                                size_t fraction)
{
    size_t used = fraction <= COUNT_OF(short_squares) ? 0 : significant_limbs(number, limbs);
    if (2 * used <= fraction || used > IFMA_MAX_LIMBS) {
        square_portably(room, number, limbs, fraction);
        return;
    }
    square_with_ifma(room, number, used, fraction);
    clear_limbs(room, 2 * used + 1, fraction + limbs);
    if (!is_certain(room, fraction))
        square_whole(room, number, limbs, fraction);
}
#endif

square_function *square_for(enum isa isa)
{
#ifdef __x86_64__
    if (isa == ISA_AVX512 && __builtin_cpu_supports("avx512ifma") &&
        __builtin_cpu_supports("avx512vbmi"))
        return square_with_vectors;
#endif
    (void)isa;
    return square_portably;
}
