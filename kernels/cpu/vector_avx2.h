/* kernels/cpu/vector_avx2.h: the primitives of vector.h in AVX2. */
#pragma once
#include <immintrin.h>

typedef signed_word mask;

#if REAL_BITS == 64
#define ON_REALS(name) _mm256_##name##_pd
#else
#define ON_REALS(name) _mm256_##name##_ps
#endif

#define r_fma ON_REALS(fmadd)
#define r_sqrt ON_REALS(sqrt)
#define r_floor ON_REALS(floor)
#define r_le(a, b) ((mask)ON_REALS(cmp)(a, b, _CMP_LE_OQ))
#define r_lt(a, b) ((mask)ON_REALS(cmp)(a, b, _CMP_LT_OQ))
#define r_eq(a, b) ((mask)ON_REALS(cmp)(a, b, _CMP_EQ_OQ))
#define w_lt(a, b) ((mask)((signed_word)(a) < (signed_word)(b)))
#define w_eq(a, b) ((mask)((a) == (b)))
#define r_select(m, a, b) ON_REALS(blendv)(b, a, (real)(m))
#define m_bits(m) ((unsigned)ON_REALS(movemask)((real)(m)))
#define w_count(w, m) ((w) - (word)(m))

INLINE word w_lookup(const uint32_t *table, word index)
{
#if REAL_BITS == 64
    return (word)_mm256_cvtepu32_epi64(
        _mm256_i64gather_epi32((const int *)table, (__m256i)index, 4));
#else
    return (word)_mm256_i32gather_epi32((const int *)table, (__m256i)index, 4);
#endif
}

/* For each set of lanes, the 32-bit elements that hold them, in order, a nibble each. */
#if REAL_BITS == 64
#define PACK_NIBBLES(lane) (0x10U + 0x22U * (lane))
#else
#define PACK_NIBBLES(lane) (lane)
#endif
#define PACK_LANE(bits, lane)                       \
    ((((bits) >> (lane)) % 2U * PACK_NIBBLES(lane)) \
     << (REAL_BITS / 8 * __builtin_popcount((bits) % (1U << (lane))) % 32))
#define PACK_1(b)                                                                              \
    (PACK_LANE(b, 0) | PACK_LANE(b, 1) | PACK_LANE(b, 2) | PACK_LANE(b, 3) | PACK_LANE(b, 4) | \
     PACK_LANE(b, 5) | PACK_LANE(b, 6) | PACK_LANE(b, 7))
#define PACK_4(b) PACK_1(b), PACK_1((b) + 1), PACK_1((b) + 2), PACK_1((b) + 3)
#define PACK_16(b) PACK_4(b), PACK_4((b) + 4), PACK_4((b) + 8), PACK_4((b) + 12)
#define PACK_64(b) PACK_16(b), PACK_16((b) + 16), PACK_16((b) + 32), PACK_16((b) + 48)

INLINE void r_pack(scalar *to, real value, unsigned bits)
{
#if REAL_BITS == 64
    static const uint32_t orders[] = {PACK_16(0)};
#else
    static const uint32_t orders[] = {PACK_64(0), PACK_64(64), PACK_64(128), PACK_64(192)};
#endif
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)orders[bits]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    ON_REALS(storeu)(to, (real)_mm256_permutevar8x32_ps((__m256)value, order));
}
