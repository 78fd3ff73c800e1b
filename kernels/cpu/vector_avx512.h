/* kernels/cpu/vector_avx512.h: the primitives of vector.h in AVX-512. */
#pragma once
#include <immintrin.h>

#if REAL_BITS == 64
typedef __mmask8 mask;
#define ON_REALS(name) _mm512_##name##_pd
#define ON_WORDS(name) _mm512_##name##_epi64
#define COMPARE_REALS _mm512_cmp_pd_mask
#define COMPARE_WORDS _mm512_cmp_epi64_mask
#else
typedef __mmask16 mask;
#define ON_REALS(name) _mm512_##name##_ps
#define ON_WORDS(name) _mm512_##name##_epi32
#define COMPARE_REALS _mm512_cmp_ps_mask
#define COMPARE_WORDS _mm512_cmp_epi32_mask
#endif

#define r_fma ON_REALS(fmadd)
#define r_sqrt ON_REALS(sqrt)
#define r_floor ON_REALS(floor)
#define r_le(a, b) COMPARE_REALS(a, b, _CMP_LE_OQ)
#define r_lt(a, b) COMPARE_REALS(a, b, _CMP_LT_OQ)
#define r_eq(a, b) COMPARE_REALS(a, b, _CMP_EQ_OQ)
#define w_lt(a, b) COMPARE_WORDS((__m512i)(a), (__m512i)(b), _MM_CMPINT_LT)
#define w_eq(a, b) COMPARE_WORDS((__m512i)(a), (__m512i)(b), _MM_CMPINT_EQ)
#define r_select(m, a, b) ON_REALS(mask_blend)(m, b, a)
#define m_bits(m) ((unsigned)(mask)(m))

INLINE word w_count(word w, mask m)
{
    return (word)ON_WORDS(mask_add)((__m512i)w, m, (__m512i)w, ON_WORDS(set1)(1));
}

INLINE word w_lookup(const uint32_t *table, word index)
{
#if REAL_BITS == 64
    return (word)_mm512_cvtepu32_epi64(_mm512_i64gather_epi32((__m512i)index, table, 4));
#else
    return (word)_mm512_i32gather_epi32((__m512i)index, table, 4);
#endif
}

/* Compressing straight to memory is microcoded on Zen 4, and the zeroing form has a false
 * dependency there. */
INLINE void r_pack(scalar *to, real value, unsigned bits)
{
    ON_REALS(storeu)(to, ON_REALS(mask_compress)(value, (mask)bits, value));
}
