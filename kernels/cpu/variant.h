/* kernels/cpu/variant.h: naming and choosing the compiled variants of a template.
 *
 *     header:    DECLARE_VARIANTS(struct foo, foo, f32);
 *     template:  const struct foo VARIANT(foo) = {...};
 *     caller:    const struct foo *foo = PICK_VARIANT(foo, f32, isa);
 */
#pragma once
#include "kernels/isa.h"

#define VARIANT_PASTE(name, isa, bits) name##_##isa##_f##bits
#define VARIANT_EXPAND(name, isa, bits) VARIANT_PASTE(name, isa, bits)
#define VARIANT(name) VARIANT_EXPAND(name, KERNEL_ISA, REAL_BITS)

#define DECLARE_VARIANTS(type, name, precision)                                                    \
    extern const type name##_scalar_##precision, name##_neon_##precision, name##_avx2_##precision, \
        name##_avx512_##precision

#if defined(__x86_64__)
#define PICK_VARIANT(name, precision, isa)            \
    ((isa) == ISA_AVX512 ? &name##_avx512_##precision \
     : (isa) == ISA_AVX2 ? &name##_avx2_##precision   \
                         : &name##_scalar_##precision)
#elif defined(__aarch64__)
#define PICK_VARIANT(name, precision, isa) \
    ((isa) == ISA_NEON ? &name##_neon_##precision : &name##_scalar_##precision)
#else
#define PICK_VARIANT(name, precision, isa) ((void)(isa), &name##_scalar_##precision)
#endif
