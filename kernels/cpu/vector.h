/* kernels/cpu/vector.h: the C side of kernels/dialect.h, on the compiler's vector types, and what
 * CPU loops need beyond it. Only what an instruction set does its own way is in a file apart. */

#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Forced inlining takes minutes to compile, and pays only in optimised vector variants. */
#if defined(KERNEL_SCALAR) || !__OPTIMIZE__ || __SANITIZE_ADDRESS__ || __SANITIZE_THREAD__
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define SELDOM static __attribute__((noinline, unused)) /* keeps a rare case out of a hot loop */
#define GLOBAL
#define CONSTANT const

#if REAL_BITS == 64
typedef double scalar;
typedef uint64_t scalar_word;
typedef int64_t scalar_int;
#else
typedef float scalar;
typedef uint32_t scalar_word;
typedef int32_t scalar_int;
#endif

#if defined(KERNEL_AVX512)
#define VECTOR_BYTES 64
#elif defined(KERNEL_AVX2)
#define VECTOR_BYTES 32
#elif defined(KERNEL_NEON)
#define VECTOR_BYTES 16
#else
#define VECTOR_BYTES (REAL_BITS / 8)
#endif
enum { LANES = VECTOR_BYTES * 8 / REAL_BITS };
#define ALL_LANES ((1U << LANES) - 1)

typedef scalar real __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_word word __attribute__((vector_size(VECTOR_BYTES)));
typedef scalar_int signed_word __attribute__((vector_size(VECTOR_BYTES)));
typedef float float_lanes __attribute__((vector_size(LANES * 4)));
typedef int32_t int_lanes __attribute__((vector_size(LANES * 4)));

/* Each of these defines `mask` and:
 *     r_fma, r_sqrt, r_floor
 *     r_le, r_lt, r_eq             false for NaN
 *     w_lt, w_eq                   as signed integers
 *     r_select(m, a, b)            a where m holds, else b
 *     w_count(w, m)                adds 1 where m holds
 *     w_lookup(table, index)       of 32-bit entries
 *     m_bits(m)                    bit i is lane i
 *     r_pack(to, value, bits)      stores the lanes named in bits side by side, and may
 *                                  overwrite the rest of a vector's room */
#if defined(KERNEL_AVX512)
#include "kernels/cpu/vector_avx512.h"
#elif defined(KERNEL_AVX2)
#include "kernels/cpu/vector_avx2.h"
#else
#include "kernels/cpu/vector_portable.h"
#endif

INLINE real r_splat(scalar value)
{
    return value - (real){0};
}

INLINE real r_divide(real a, real b)
{
    return a / b;
}

INLINE word w_splat(scalar_word value)
{
    return value + (word){0};
}

INLINE word r_bits(real value)
{
    return (word)value;
}

INLINE real r_from_bits(word bits)
{
    return (real)bits;
}

INLINE real r_abs(real value)
{
    return r_from_bits(r_bits(value) & (~(scalar_word)0 >> 1));
}

/* From and to the signed 32-bit integer in a word's low bits. */
INLINE real r_from_int(word value)
{
    return __builtin_convertvector(__builtin_convertvector(value, int_lanes), real);
}

INLINE word w_truncate(real value)
{
    return (word) __builtin_convertvector(__builtin_convertvector(value, int_lanes), signed_word);
}

INLINE word w_select(mask m, word a, word b)
{
    return r_bits(r_select(m, r_from_bits(a), r_from_bits(b)));
}

INLINE mask m_and(mask a, mask b)
{
    return a & b;
}

INLINE mask m_or(mask a, mask b)
{
    return a | b;
}

INLINE mask m_not(mask a)
{
    return (mask)~a;
}

INLINE bool m_any(mask m)
{
    return m_bits(m) != 0;
}

/* 0, 1, 2, ... */
INLINE real r_iota(void)
{
    real iota = {0};
    for (int lane = 0; lane < LANES; lane++)
        iota[lane] = (scalar)lane;
    return iota;
}

/* Loads and stores need no alignment. */
INLINE real r_load(const scalar *from)
{
    real value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void r_store(scalar *to, real value)
{
    memcpy(to, &value, sizeof value);
}

INLINE real r_load_floats(const float *from)
{
    float_lanes narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, real);
}

INLINE void r_store_floats(float *to, real value)
{
    float_lanes narrow = __builtin_convertvector(value, float_lanes);
    memcpy(to, &narrow, sizeof narrow);
}

INLINE word w_load_counts(const uint32_t *from)
{
    int_lanes narrow;
    memcpy(&narrow, from, sizeof narrow);
    return (word) __builtin_convertvector(narrow, signed_word);
}

INLINE void w_store_counts(uint32_t *to, word value)
{
    int_lanes narrow = __builtin_convertvector(value, int_lanes);
    memcpy(to, &narrow, sizeof narrow);
}
