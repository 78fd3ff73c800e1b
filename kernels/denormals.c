#include "kernels/denormals.h"

#if defined(__x86_64__)
#include <pmmintrin.h>

uint64_t denormals_flush(void)
{
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return before;
}

void denormals_restore(uint64_t before)
{
    _mm_setcsr((unsigned)before);
}

#elif defined(__aarch64__)

enum { FPCR_FLUSH_TO_ZERO = 1 << 24 };

uint64_t denormals_flush(void)
{
    uint64_t before;
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    denormals_restore(before | FPCR_FLUSH_TO_ZERO);
    return before;
}

void denormals_restore(uint64_t before)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(before));
}

#else

/* Other processors keep their denormals. */
uint64_t denormals_flush(void)
{
    return 0;
}

void denormals_restore(uint64_t before)
{
    (void)before;
}

#endif
