#include "kernels/isa.h"

const char *const isa_names[ISA_COUNT] = {"scalar", "neon", "avx2", "avx512"};

bool isa_supported(enum isa isa)
{
#if defined(__x86_64__)
    if (isa != ISA_SCALAR && !(__builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
        return false;
    if (isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (isa == ISA_NEON)
        return true;
#endif
    return isa == ISA_SCALAR;
}

enum isa isa_best(enum isa cap)
{
    while (!isa_supported(cap))
        cap--;
    return cap;
}
