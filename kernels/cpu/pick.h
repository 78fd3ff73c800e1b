/* kernels/cpu/pick.h: a look-up among the 32-bit lanes of two vectors, on x86-64, where it is many
 * times as fast as a gather. */
#pragma once
#include "kernels/cpu/vector.h"

#if defined(KERNEL_AVX512)
#define HAS_PICK
INLINE word w_pick(word low, word high, word place)
{
    return (word)_mm512_permutex2var_epi32((__m512i)low, (__m512i)place, (__m512i)high);
}
#elif defined(KERNEL_AVX2)
#define HAS_PICK
INLINE word w_pick(word low, word high, word place)
{
    return w_select(w_lt(place, w_splat(LANES)),
                    (word)_mm256_permutevar8x32_epi32((__m256i)low, (__m256i)place),
                    (word)_mm256_permutevar8x32_epi32((__m256i)high, (__m256i)place));
}
#endif
