#include "kernels/cpu/matrix.h"

#include "kernels/cpu/vector.h"

/* Compiled for each instruction set too, so that it has the same fused multiply-add to use. */
static void multiply_scalar(const float matrix[16], const float *in, float *out, size_t count)
{
    float m[4][4];
    memcpy(m, matrix, sizeof m);
    for (size_t i = 0; i < 4 * count; i += 4) {
        float x = in[i], y = in[i + 1], z = in[i + 2], w = in[i + 3];
        for (int row = 0; row < 4; row++) {
            float sum = __builtin_fmaf(m[row][1], y, m[row][0] * x);
            out[i + row] = __builtin_fmaf(m[row][3], w, __builtin_fmaf(m[row][2], z, sum));
            __asm__("" ::: "memory"); /* or the compiler vectorises it */
        }
    }
}

#if VECTOR_BYTES >= 16
/* One component of each four-vector, in all four of its lanes. */
INLINE real spread(real vectors, int component)
{
    real result = vectors;
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = vectors[lane / 4 * 4 + component];
    return result;
}

static void multiply_simd(const float matrix[16], const float *in, float *out, size_t count)
{
    real columns[4] = {0};
    for (int column = 0; column < 4; column++)
        for (int lane = 0; lane < LANES; lane++)
            columns[column][lane] = matrix[lane % 4 * 4 + column];

    size_t i = 0;
    for (; i + LANES <= 4 * count; i += LANES) {
        real vectors = r_load(in + i);
        real sum = r_fma(columns[1], spread(vectors, 1), columns[0] * spread(vectors, 0));
        sum = r_fma(columns[2], spread(vectors, 2), sum);
        r_store(out + i, r_fma(columns[3], spread(vectors, 3), sum));
    }
    multiply_scalar(matrix, in + i, out + i, count - i / 4);
}
#else
#define multiply_simd multiply_scalar
#endif

const struct matrix_kernels VARIANT(matrix_kernels) = {multiply_scalar, multiply_simd};
