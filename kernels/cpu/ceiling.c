#include "kernels/cpu/ceiling.h"

#include "kernels/step.h"

static double run(uint64_t steps)
{
    enum { VECTORS = VECTOR_BYTES == 32 ? 6 : 10 }; /* as many as the registers hold */
    struct point c = {r_iota() * (scalar)-0.01 - (scalar)0.1, r_splat((scalar)0.2)};
    struct point z[VECTORS];
    for (int v = 0; v < VECTORS; v++)
        z[v] = (struct point){r_splat((scalar)v / 64), c.y};
    for (uint64_t round = steps / VECTORS / LANES; round > 0; round--) {
#pragma GCC unroll 10
        for (int v = 0; v < VECTORS; v++)
            z[v] = formula_step(FOLD_NONE, z[v], c);
    }
    real sum = r_splat(0);
    for (int v = 0; v < VECTORS; v++)
        sum += z[v].x;
    return sum[0];
}

const struct ceiling_kernel VARIANT(ceiling_kernel) = {run};
