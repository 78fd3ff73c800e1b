/* kernels/cpu/matrix.h: a 4x4 matrix times many four-vectors, for the transfer benchmark. */
#pragma once
#include <stddef.h>

#include "kernels/cpu/variant.h"

/* The matrix goes row by row, and `in` and `out` hold 4 * count floats each. */
typedef void matrix_function(const float matrix[16], const float *in, float *out, size_t count);

/* Both give the same bytes, which are also a device's. */
struct matrix_kernels {
    matrix_function *scalar, *simd;
};

DECLARE_VARIANTS(struct matrix_kernels, matrix_kernels, f32);
