/* kernels/isa.h: which vector instructions this CPU may use. */
#pragma once
#include <stdbool.h>

enum isa { ISA_SCALAR, ISA_NEON, ISA_AVX2, ISA_AVX512, ISA_COUNT };

extern const char *const isa_names[ISA_COUNT];

bool isa_supported(enum isa isa);

/* The widest supported instruction set that is no wider than cap. */
enum isa isa_best(enum isa cap);
