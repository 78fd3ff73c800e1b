/* AVX-512 IFMA multiplies eight pairs of 52-bit digits at once. A block is eight digits, which is
 * one vector, or 52 bytes of limbs. Blocks p and q of the number add to blocks p + q and p + q + 1
 * of its square. Those that lie far below the point are left out, which halves the work. */
#include "render/deep/square.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

#include "render/util.h"

#define WITH_IFMA __attribute__((target("avx512f,avx512dq,avx512bw,avx512ifma,avx512vbmi")))
#define IFMA_INLINE static inline __attribute__((always_inline)) WITH_IFMA
#define EACH_SHIFT(shift) _Pragma("GCC unroll 9") for (int shift = 0; shift <= DIGITS; shift++)

enum {
    DIGIT_BITS = 52,
    DIGITS = 8,
    BLOCK_BYTES = DIGITS * DIGIT_BITS / 8,
    /* What is left out is less than 2^this of the last place of the second block computed. */
    ERROR_BITS = 13,
};

/* Sum s is worth 2^(52 s) times its place: it has the low halves of the products with digit s of a
 * block, and the high halves of those with the digit before. */
struct sums {
    __m512i at[DIGITS + 1];
};

/* Two digits are 13 bytes. */
#define FROM(byte) byte, byte + 1, byte + 2, byte + 3, byte + 4, byte + 5, byte + 6, byte + 7
#define SPREAD(pair) FROM(13 * pair), FROM(13 * pair + 6)
#define GATHER(pair) \
    FROM(16 * pair), 16 * pair + 8, 16 * pair + 9, 16 * pair + 10, 16 * pair + 11, 16 * pair + 12
static const _Alignas(64) uint8_t spread[64] = {SPREAD(0), SPREAD(1), SPREAD(2), SPREAD(3)};
static const _Alignas(64) uint8_t gather[64] = {GATHER(0), GATHER(1), GATHER(2), GATHER(3)};

/* The multiplier ignores the bits above a digit, so they are left as they come. */
IFMA_INLINE void unpack(__m512i *blocks, const mp_limb_t *number, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += BLOCK_BYTES) {
        __mmask64 wanted = (1ULL << MIN(bytes - at, BLOCK_BYTES)) - 1;
        __m512i packed = _mm512_maskz_loadu_epi8(wanted, (const char *)number + at);
        *blocks++ = _mm512_srlv_epi64(_mm512_permutexvar_epi8(_mm512_load_si512(spread), packed),
                                      _mm512_setr_epi64(0, 4, 0, 4, 0, 4, 0, 4));
    }
}

/* Writes 12 bytes too many. */
IFMA_INLINE void pack(char *to, __m512i digits)
{
    __m512i odd = _mm512_slli_epi64(_mm512_bsrli_epi128(digits, 8), DIGIT_BITS);
    __m512i pairs = _mm512_srlv_epi64(digits, _mm512_setr_epi64(0, 12, 0, 12, 0, 12, 0, 12)) | odd;
    _mm512_storeu_si512(to, _mm512_permutexvar_epi8(_mm512_load_si512(gather), pairs));
}

IFMA_INLINE void add_product(struct sums *sums, const __m512i *left, __m512i right)
{
    const __v8di *digits = (const __v8di *)left;
    __m512i digit[DIGITS];
    EACH_SHIFT(s)
    {
        if (s < DIGITS) {
            digit[s] = _mm512_set1_epi64((*digits)[s]);
            sums->at[s] = _mm512_madd52lo_epu64(sums->at[s], digit[s], right);
        }
    }
    EACH_SHIFT(s)
    if (s > 0)
        sums->at[s] = _mm512_madd52hi_epu64(sums->at[s], digit[s - 1], right);
}

/* Of the blocks whose numbers add up to `place`. */
IFMA_INLINE struct sums sum_products(const __m512i *blocks, size_t count, size_t place)
{
    struct sums sums = {0};
    size_t p = place < count ? 0 : place - count + 1;
    for (; 2 * p < place; p++)
        add_product(&sums, blocks + p, blocks[place - p]);
    EACH_SHIFT(s)
    sums.at[s] += sums.at[s];
    if (2 * p == place)
        add_product(&sums, blocks + p, blocks[p]);
    return sums;
}

/* What one block of the square hands to the next. */
struct carries {
    struct sums sums;
    __m512i excess; /* of each digit */
    unsigned bit;
};

#define SHIFTED(s) _mm512_alignr_epi64(sums.at[s], carries->sums.at[s], DIGITS - (s))

/* The sums are added in two groups, each of which fits 64 bits. Moving their excess up leaves
 * carries of 1 at most, and seldom any. An addition of masks then finds every digit they reach. */
IFMA_INLINE __m512i digits_of(struct sums sums, __m512i extra, struct carries *carries)
{
    const __m512i most = _mm512_set1_epi64((1LL << DIGIT_BITS) - 1);
    __v8du low = (__v8du)sums.at[0] + (__v8du)SHIFTED(1) + (__v8du)SHIFTED(2) + (__v8du)SHIFTED(3) +
                 (__v8du)extra;
    __v8du high = (__v8du)SHIFTED(4) + (__v8du)SHIFTED(5) + (__v8du)SHIFTED(6) +
                  (__v8du)SHIFTED(7) + (__v8du)carries->sums.at[DIGITS];
    __m512i excess = (__m512i)((low >> DIGIT_BITS) + (high >> DIGIT_BITS));
    __m512i digits = ((__m512i)low & most) + ((__m512i)high & most);
    excess += _mm512_srli_epi64(digits, DIGIT_BITS);
    digits = (digits & most) + _mm512_alignr_epi64(excess, carries->excess, DIGITS - 1);

    carries->sums = sums;
    carries->excess = excess;
    unsigned over = _mm512_cmpgt_epu64_mask(digits, most);
    if (__builtin_expect((over | carries->bit) == 0, true))
        return digits;
    unsigned full = _mm512_cmpeq_epu64_mask(digits, most), reached = 2 * over + full + carries->bit;
    carries->bit = reached >> DIGITS;
    return _mm512_mask_add_epi64(digits, (__mmask8)(reached ^ full), digits, _mm512_set1_epi64(1)) &
           most;
}

WITH_IFMA void square_with_ifma(mp_limb_t *room, const mp_limb_t *number, size_t limbs,
                                size_t fraction)
{
    size_t count = howmany(limbs * sizeof *number, BLOCK_BYTES);
    __m512i *blocks = (__m512i *)(room + roundup(2 * limbs + 16, DIGITS));
    unpack(blocks, number, limbs * sizeof *number);

    size_t half_bit = fraction * GMP_NUMB_BITS - 1, half_digit = half_bit / DIGIT_BITS;
    __m512i half = _mm512_maskz_set1_epi64((__mmask8)(1U << half_digit % DIGITS),
                                           1LL << half_bit % DIGIT_BITS);
    size_t second = (half_bit - SQUARE_CHECKED_BITS - ERROR_BITS) / (DIGITS * DIGIT_BITS);
    size_t end = howmany((2 * limbs + 1) * sizeof *number, BLOCK_BYTES);
    struct carries carries = {0};
    for (size_t place = MAX(second, 1) - 1; place < end; place++) {
        __m512i extra = place == half_digit / DIGITS ? half : _mm512_setzero_si512();
        pack((char *)room + place * BLOCK_BYTES,
             digits_of(sum_products(blocks, count, place), extra, &carries));
    }
}
#endif
