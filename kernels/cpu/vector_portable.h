/* kernels/cpu/vector_portable.h: the primitives of vector.h for NEON, and for one lane anywhere. */
#pragma once

typedef signed_word mask;

#if defined(KERNEL_NEON)
#include <arm_neon.h>
#if REAL_BITS == 64
#define ON_REALS(name) name##_f64
#define SUM_WORDS vaddvq_u64
#define LANE_BITS ((word){1, 2})
#else
#define ON_REALS(name) name##_f32
#define SUM_WORDS vaddvq_u32
#define LANE_BITS ((word){1, 2, 4, 8})
#endif
#define r_fma(a, b, c) ON_REALS(vfmaq)(c, a, b)
#define r_sqrt ON_REALS(vsqrtq)
#define r_floor ON_REALS(vrndmq)
#define m_bits(m) ((unsigned)SUM_WORDS((word)(m)&LANE_BITS))
#else
#if REAL_BITS == 64
#define ON_REALS(name) __builtin_##name
#else
#define ON_REALS(name) __builtin_##name##f
#endif
#define r_fma(a, b, c) ((real){ON_REALS(fma)((a)[0], (b)[0], (c)[0])})
#define r_sqrt(a) ((real){ON_REALS(sqrt)((a)[0])})
#define r_floor(a) ((real){ON_REALS(floor)((a)[0])})
#define m_bits(m) ((unsigned)(m)[0] & 1U)
#endif

#define r_le(a, b) ((mask)((a) <= (b)))
#define r_lt(a, b) ((mask)((a) < (b)))
#define r_eq(a, b) ((mask)((a) == (b)))
#define w_lt(a, b) ((mask)((signed_word)(a) < (signed_word)(b)))
#define w_eq(a, b) ((mask)((a) == (b)))
#define w_count(w, m) ((w) - (word)(m))

INLINE real r_select(mask m, real a, real b)
{
    return (real)((m & (mask)a) | (~m & (mask)b));
}

INLINE word w_lookup(const uint32_t *table, word index)
{
    for (int lane = 0; lane < LANES; lane++)
        index[lane] = table[index[lane]];
    return index;
}

INLINE void r_pack(scalar *to, real value, unsigned bits)
{
    for (int lane = 0; lane < LANES; lane++) {
        *to = value[lane];
        to += bits >> lane & 1;
    }
}
