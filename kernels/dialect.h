/* kernels/dialect.h: lets one source be C on vectors and OpenCL C on scalars.
 *
 * Shared arithmetic uses three types: `real` (REAL_BITS wide), `word` (an unsigned integer as wide)
 * and `mask` (the result of a comparison). In C they are vectors of LANES values (cpu/vector.h); in
 * OpenCL C they are one value. `scalar` is always one real. The operators + - * and the integer
 * operators work on both; everything else goes through the r_, w_ and m_ functions.
 *
 * An OpenCL program is these headers pasted end to end, so they include nothing there. */
#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#define INLINE static inline __attribute__((always_inline))
#define SELDOM INLINE
#define GLOBAL __global
#define CONSTANT __constant

typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#if REAL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double scalar;
typedef ulong word;
#define w_signed as_long
#define r_bits as_ulong
#define r_from_bits as_double
#else
typedef float scalar;
typedef uint word;
#define w_signed as_int
#define r_bits as_uint
#define r_from_bits as_float
#endif
typedef scalar real;
typedef bool mask;

#define r_splat(s) ((real)(s))
#define r_fma(a, b, c) fma((real)(a), (real)(b), (real)(c))
#define r_abs fabs
#define r_divide(a, b) ((a) / (b))
#define r_sqrt sqrt
#define r_floor floor
#define r_le(a, b) ((a) <= (b))
#define r_lt(a, b) ((a) < (b))
#define r_eq(a, b) ((a) == (b))
#define r_select(m, a, b) ((m) ? (a) : (b))
#define r_from_int(w) ((real)(int)(w))
#define w_truncate(r) ((word)(int)(r))
#define w_splat(s) ((word)(s))
#define w_lt(a, b) (w_signed(a) < w_signed(b))
#define w_eq(a, b) ((a) == (b))
#define w_select(m, a, b) ((m) ? (a) : (b))
#define w_lookup(table, index) ((table)[index])
#define m_and(a, b) ((a) && (b))
#define m_or(a, b) ((a) || (b))
#define m_not(a) (!(a))
#define m_any(a) (a)
#define m_bits(a) ((uint)(a))
#define ALL_LANES 1U

#else
#pragma once
#include "kernels/cpu/vector.h"
#endif

/* A constant in each precision. A device may have no f64, so f32 code must mention none. */
#if REAL_BITS == 64
#define BY_PRECISION(f32, f64) (f64)
#else
#define BY_PRECISION(f32, f64) (f32)
#endif

#define MANTISSA_BITS BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)
#define ONE ((scalar)1)
#define R_INFINITY r_from_bits(w_splat(2 * EXPONENT_BIAS + 1) << MANTISSA_BITS)
#define R_NAN r_from_bits(w_splat(4 * EXPONENT_BIAS + 3) << (MANTISSA_BITS - 1))
