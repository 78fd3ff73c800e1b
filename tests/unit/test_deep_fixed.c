/* The orbit's fixed-point arithmetic, against GMP's integers and MPFR. */
#include <pthread.h>

#include "kernels/frame.h"
#include "render/crew.h"
#include "render/deep/fixed.h"
#include "tests/support/random_view.h"

static gmp_randstate_t generator;

static void check_square(enum isa isa, const mpz_t number, size_t limbs, size_t fraction)
{
    mp_limb_t *padded = calloc(limbs, sizeof *padded);
    mp_limb_t *room = aligned_alloc(64, square_room(limbs) * sizeof *room);
    memset(room, 0xa5, square_room(limbs) * sizeof *room);
    mpz_export(padded, NULL, -1, sizeof *padded, 0, 0, number);
    square_for(isa)(room, padded, limbs, fraction);

    mpz_t expected, actual;
    mpz_init(expected);
    mpz_mul(expected, number, number);
    mpz_tdiv_q_2exp(expected, expected, 64 * fraction - 1);
    mpz_add_ui(expected, expected, 1);
    mpz_tdiv_q_2exp(expected, expected, 1);
    if (mpz_cmp(expected, mpz_roinit_n(actual, room + fraction, (mp_size_t)limbs)) != 0)
        fail_msg("%s is wrong at %zu limbs, %zu of them fraction", isa_names[isa], limbs, fraction);
    mpz_clear(expected);
    free(padded);
    free(room);
}

/* A number whose square is a hair above a tie, so that leaving out low products rounds it down. */
static void near_a_tie(mpz_t number, size_t bits, size_t fraction)
{
    mpz_t half;
    mpz_init(half);
    mpz_urandomb(number, generator, MIN(bits, 64 * fraction - 40));
    mpz_mul(number, number, number);
    mpz_tdiv_q_2exp(number, number, 64 * fraction);
    mpz_mul_2exp(number, number, 64 * fraction);
    mpz_setbit(half, 64 * fraction - 1);
    mpz_add(number, number, half);
    mpz_sqrt(number, number);
    mpz_add_ui(number, number, 1);
    mpz_clear(half);
}

static void check_squares(size_t fraction, uint64_t *seed)
{
    mpz_t number;
    mpz_init(number);
    for (int kind = 0; kind < 8; kind++) {
        size_t whole = random_below(seed, 2) ? 1 : 2 + random_below(seed, 3);
        size_t bits = 64 * fraction + 31 * whole;
        if (kind >= 4)
            bits = random_below(seed, (uint32_t)bits);
        if (kind % 4 == 0) {
            mpz_urandomb(number, generator, bits);
        } else if (kind % 4 == 1) {
            mpz_rrandomb(number, generator, bits); /* long runs, for long carries */
        } else if (kind % 4 == 2) {
            mpz_ui_pow_ui(number, 2, bits);
            mpz_sub_ui(number, number, 1); /* the largest sums */
        } else {
            near_a_tie(number, bits, fraction);
        }
        check_square(ISA_SCALAR, number, fraction + whole, fraction);
        check_square(isa_best(ISA_AVX512), number, fraction + whole, fraction);
    }
    mpz_clear(number);
}

static void squares_round_to_the_nearest(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++)
        check_squares(1 + round % 100, &seed);
    static const size_t large[] = {341, 1000, 1665, 2897, 2898, 2899, 2900, 3200};
    for (size_t i = 0; i < COUNT_OF(large); i++)
        check_squares(large[i], &seed);
}

/* Often tiny, 0, a small integer, or huge. */
static void random_part(mpfr_t part, uint64_t *seed, long bits)
{
    mpfr_urandomb(part, generator);
    uint32_t kind = random_below(seed, 12);
    if (kind < 2)
        mpfr_set_ui(part, random_below(seed, 3), MPFR_RNDN);
    long scale = kind == 2 ? 99 : kind < 6 ? -(long)random_below(seed, (uint32_t)bits + 99) : 1;
    mpfr_mul_2si(part, part, kind ? scale : 0, MPFR_RNDN);
    mpfr_setsign(part, part, random_below(seed, 2), MPFR_RNDN);
}

static void cut(mpfr_t to, const mpfr_t from, long bits)
{
    mpfr_mul_2si(to, from, bits, MPFR_RNDN);
    mpfr_trunc(to, to);
    mpfr_div_2si(to, to, bits, MPFR_RNDN);
}

/* Then sets `exact` to the orbit's own value. */
static void check_part(const struct fixed_orbit *orbit, const struct fixed *part, mpfr_t exact,
                       long bits)
{
    mpfr_t actual;
    fixed_to_mpfr(actual, orbit, part);
    mpfr_sub(exact, exact, actual, MPFR_RNDN);
    mpfr_mul_2si(exact, exact, bits, MPFR_RNDN);
    assert_true(fabs(mpfr_get_d(exact, MPFR_RNDA)) <= 1.5);

    struct ext rounded = fixed_to_ext(orbit, part);
    mpfr_mul_2si(exact, actual, -rounded.exponent, MPFR_RNDN);
    double mantissa = mpfr_get_d(exact, MPFR_RNDN);
    assert_true(fabs(rounded.mantissa - mantissa) <= 0x1p-52 * fabs(mantissa));
    mpfr_set(exact, actual, MPFR_RNDN);
    mpfr_clear(actual);
}

static void check_orbit(unsigned folds, enum isa isa, uint64_t *seed)
{
    long most = 64L * (1 + random_below(seed, 40));
    mpfr_t x, y, c_re, c_im, product, c;
    mpfr_inits2(2 * most + 512, x, y, c_re, c_im, product, c, NULL);
    mpfr_ptr parts[] = {x, y, c_re, c_im};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        random_part(parts[i], seed, most);
    struct fixed_orbit orbit;
    assert_true(
        fixed_orbit_init(&orbit, &(struct fixed_start){folds, c_re, c_im, x, y, 1e6, most, isa}));
    int steps = 0;
    do {
        long bits = 64L * (1 + random_below(seed, (uint32_t)most / 64));
        fixed_orbit_step(&orbit, bits);
        cut(x, x, bits);
        cut(y, y, bits);
        mpfr_mul(product, x, y, MPFR_RNDN);
        mpfr_mul_si(product, product, folds & FOLD_CONJUGATE ? -2 : 2, MPFR_RNDN);
        if (folds & FOLD_ABS)
            mpfr_abs(product, product, MPFR_RNDN);
        mpfr_fmms(x, x, x, y, y, MPFR_RNDN);
        cut(c, c_re, bits);
        mpfr_add(x, x, c, MPFR_RNDN);
        cut(c, c_im, bits);
        mpfr_add(y, product, c, MPFR_RNDN);
        check_part(&orbit, &orbit.x, x, bits);
        check_part(&orbit, &orbit.y, y, bits);
    } while (++steps < 12 && hypot(mpfr_get_d(x, MPFR_RNDN), mpfr_get_d(y, MPFR_RNDN)) <= 2e6);
    fixed_orbit_clear(&orbit);
    mpfr_clears(x, y, c_re, c_im, product, c, NULL);
}

static void steps_agree_with_mpfr_as_the_precision_changes(void **state)
{
    (void)state;
    static const unsigned folds[] = {FOLD_NONE, FOLD_ABS, FOLD_CONJUGATE};
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++)
        check_orbit(folds[round % 3], round % 2 ? ISA_SCALAR : isa_best(ISA_AVX512), &seed);
}

static struct crew crew;
static atomic_bool stopping;

static void *help(void *unused)
{
    while (!stopping)
        crew_help(&crew, 500);
    return unused;
}

static void helpers_change_no_bit(void **state)
{
    (void)state;
    enum { BITS = 30000, STEPS = 300 };
    mpfr_t re, im;
    mpfr_inits2(BITS, re, im, NULL);
    mpfr_set_str(re, "-0.75", 10, MPFR_RNDN);
    mpfr_set_str(im, "0.001", 10, MPFR_RNDN);
    struct fixed_start start = {FOLD_NONE, re, im, re, im, 2, BITS, isa_best(ISA_AVX512)};
    struct fixed_orbit alone, helped;
    assert_true(fixed_orbit_init(&alone, &start) && fixed_orbit_init(&helped, &start));
    for (int step = 0; step < STEPS; step++)
        fixed_orbit_step(&alone, BITS);

    pthread_t helpers[2];
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        pthread_create(&helpers[i], NULL, help, NULL);
    crew_begin(&crew);
    for (int step = 0; step < STEPS; step++) {
        while (crew.helpers == 0)
            sched_yield();
        fixed_orbit_step(&helped, BITS);
    }
    assert_int_equal(crew_end(&crew), 2);
    stopping = true;
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        pthread_join(helpers[i], NULL);
    assert_memory_equal(alone.x.limbs, helped.x.limbs, alone.limbs * sizeof(mp_limb_t));
    assert_memory_equal(alone.y.limbs, helped.y.limbs, alone.limbs * sizeof(mp_limb_t));
    fixed_orbit_clear(&alone);
    fixed_orbit_clear(&helped);
    mpfr_clears(re, im, NULL);
}

int main(void)
{
    gmp_randinit_default(generator);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squares_round_to_the_nearest),
        cmocka_unit_test(steps_agree_with_mpfr_as_the_precision_changes),
        cmocka_unit_test(helpers_change_no_bit),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gmp_randclear(generator);
    return failures;
}
