#include "render/deep/fixed.h"

#include "kernels/frame.h"
#include "render/crew.h"

enum {
    NUMBERS = 5,        /* x, y, the two parts of c, and the sum */
    SHARED_LIMBS = 200, /* from which a square outlasts its passage between cores */
};

static size_t limbs_for(long bits)
{
    return (size_t)howmany(MAX(1, bits), GMP_NUMB_BITS);
}

static void set_from_mpfr(const struct fixed_orbit *orbit, struct fixed *to, mpfr_srcptr from)
{
    to->negative = mpfr_sgn(from) < 0;
    if (mpfr_zero_p(from))
        return;
    mpz_t whole;
    mpz_init(whole);
    long shift = mpfr_get_z_2exp(whole, from) + (long)orbit->fraction * GMP_NUMB_BITS;
    (shift < 0 ? mpz_tdiv_q_2exp : mpz_mul_2exp)(whole, whole, (mp_bitcnt_t)labs(shift));
    memcpy(to->limbs, mpz_limbs_read(whole), mpz_size(whole) * sizeof *to->limbs);
    mpz_clear(whole);
}

/* Enough for (|x| + |y|)^2 + |c|. */
static long integer_bits(const struct fixed_start *start)
{
    long most = ilogb(2 * start->radius) + 1;
    mpfr_srcptr parts[] = {start->c_re, start->c_im, start->z_re, start->z_im};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!mpfr_zero_p(parts[i]))
            most = MAX(most, mpfr_get_exp(parts[i]));
    return 2 * most + 3;
}

size_t fixed_orbit_bytes(const struct fixed_orbit *orbit)
{
    size_t rooms = COUNT_OF(orbit->rooms) * square_room(orbit->limbs);
    return (rooms + NUMBERS * roundup(orbit->limbs, 8)) * sizeof(mp_limb_t);
}

bool fixed_orbit_init(struct fixed_orbit *orbit, const struct fixed_start *start)
{
    size_t fraction = limbs_for(start->bits), limbs = fraction + limbs_for(integer_bits(start));
    *orbit = (struct fixed_orbit){.limbs = limbs,
                                  .fraction = fraction,
                                  .folds = start->folds,
                                  .square = square_for(start->isa)};
    mp_limb_t *memory = aligned_alloc(64, fixed_orbit_bytes(orbit));
    if (!memory)
        return false;
    memset(memory, 0, fixed_orbit_bytes(orbit));
    for (size_t i = 0; i < COUNT_OF(orbit->rooms); i++, memory += square_room(limbs))
        orbit->rooms[i] = memory;
    mp_limb_t **numbers[NUMBERS] = {&orbit->x.limbs, &orbit->y.limbs, &orbit->c_re.limbs,
                                    &orbit->c_im.limbs, &orbit->sum};
    for (size_t i = 0; i < NUMBERS; i++, memory += roundup(limbs, 8))
        *numbers[i] = memory;
    set_from_mpfr(orbit, &orbit->x, start->z_re);
    set_from_mpfr(orbit, &orbit->y, start->z_im);
    set_from_mpfr(orbit, &orbit->c_re, start->c_re);
    set_from_mpfr(orbit, &orbit->c_im, start->c_im);
    return true;
}

void fixed_orbit_clear(struct fixed_orbit *orbit)
{
    free(orbit->rooms[0]);
}

/* Sets `to` to |a - b|, and returns whether b is the larger. */
static bool subtract(mp_limb_t *to, const mp_limb_t *a, const mp_limb_t *b, mp_size_t limbs)
{
    bool negative = mpn_cmp(a, b, limbs) < 0;
    mpn_sub_n(to, negative ? b : a, negative ? a : b, limbs);
    return negative;
}

/* Apart, so that the processor may guess that the precision stays, and begin the step early. */
static __attribute__((noinline)) void set_unused(struct fixed_orbit *orbit, size_t unused)
{
    for (size_t i = unused; i < orbit->unused; i++)
        orbit->x.limbs[i] = orbit->y.limbs[i] = 0;
    orbit->unused = unused;
}

static void take_square(void *context, unsigned which)
{
    const struct fixed_orbit *orbit = context;
    size_t unused = orbit->unused, limbs = orbit->limbs - unused;
    const mp_limb_t *numbers[] = {orbit->sum, orbit->x.limbs + unused, orbit->y.limbs + unused};
    if (which == 0)
        mpn_add_n(orbit->sum, numbers[1], numbers[2], (mp_size_t)limbs);
    orbit->square(orbit->rooms[which], numbers[which], limbs, orbit->fraction - unused);
}

/* Three squares are less work than two products: 2|xy| = (|x| + |y|)^2 - x^2 - y^2. */
void fixed_orbit_step(struct fixed_orbit *orbit, long bits)
{
    size_t wanted = orbit->fraction - MIN(limbs_for(bits), orbit->fraction);
    if (wanted != orbit->unused)
        set_unused(orbit, wanted);
    size_t unused = orbit->unused, fraction = orbit->fraction - unused;
    mp_size_t limbs = (mp_size_t)(orbit->limbs - unused);
    if (limbs >= SHARED_LIMBS)
        crew_share(take_square, orbit, COUNT_OF(orbit->rooms));
    else
        for (unsigned i = 0; i < COUNT_OF(orbit->rooms); i++)
            take_square(orbit, i);

    mp_limb_t *product = orbit->rooms[0] + fraction;
    mp_limb_t *xx = orbit->rooms[1] + fraction, *yy = orbit->rooms[2] + fraction;
    mpn_sub_n(product, product, xx, limbs);
    if (mpn_sub_n(product, product, yy, limbs))
        mpn_zero(product, limbs); /* rounding took it below 0 */
    bool opposite = orbit->x.negative != orbit->y.negative;
    bool negative = !(orbit->folds & FOLD_ABS) && opposite != !!(orbit->folds & FOLD_CONJUGATE);
    mp_limb_t *y = orbit->y.limbs + unused, *c_im = orbit->c_im.limbs + unused;
    if (negative == orbit->c_im.negative)
        mpn_add_n(y, product, c_im, limbs);
    else
        negative ^= subtract(y, product, c_im, limbs);
    orbit->y.negative = negative;

    mp_limb_t *like_c = orbit->c_re.negative ? yy : xx;
    mpn_add_n(like_c, like_c, orbit->c_re.limbs + unused, limbs);
    orbit->x.negative = subtract(orbit->x.limbs + unused, xx, yy, limbs);
}

struct ext fixed_to_ext(const struct fixed_orbit *orbit, const struct fixed *part)
{
    const mp_limb_t *limbs = part->limbs;
    size_t last = orbit->limbs - 1;
    for (last -= limbs[last] == 0; limbs[last] == 0; last--)
        if (last == orbit->unused)
            return ext_of(0);
    int zeros = __builtin_clzll(limbs[last]);
    mp_limb_t next = last > orbit->unused ? limbs[last - 1] : 0;
    mp_limb_t top = limbs[last] << zeros | next >> 1 >> (GMP_NUMB_BITS - 1 - zeros);
    long exponent = ((long)last + 1 - (long)orbit->fraction) * GMP_NUMB_BITS - zeros;
    return ext_from_limb(top, part->negative, exponent);
}

void fixed_to_mpfr(mpfr_t to, const struct fixed_orbit *orbit, const struct fixed *part)
{
    mp_size_t limbs = (mp_size_t)(orbit->limbs - orbit->unused);
    mpz_t whole;
    mpz_roinit_n(whole, part->limbs + orbit->unused, part->negative ? -limbs : limbs);
    mpfr_init2(to, limbs * GMP_NUMB_BITS);
    mpfr_set_z_2exp(to, whole, ((long)orbit->unused - (long)orbit->fraction) * GMP_NUMB_BITS,
                    MPFR_RNDN);
}
