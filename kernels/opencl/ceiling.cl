/* kernels/opencl/ceiling.cl: a device's step ceiling: the bare step, with no test and no memory.
 * Needs ORBITS, the number that a work-item runs side by side, and UNROLLED, a divisor of *steps.
 */

__kernel void ceiling(const frame_t frame, __global const uint *steps, __global uint *escaped)
{
    struct point z[ORBITS], c[ORBITS];
#pragma unroll
    for (int k = 0; k < ORBITS; k++) {
        c[k].x = -0.1F + (real)(get_global_id(0) % 64 + k) * 0x1p-16F;
        c[k].y = c[k].x + 0.85F;
        z[k] = c[k];
    }
    for (uint left = *steps; left > 0; left -= UNROLLED) {
#pragma unroll
        for (int i = 0; i < UNROLLED * ORBITS; i++)
            z[i % ORBITS] = formula_step(FOLD_NONE, z[i % ORBITS], c[i % ORBITS]);
    }
#pragma unroll
    for (int k = 0; k < ORBITS; k++)
        if (!point_within(z[k], frame.radius2)) /* never, but no compiler can know that */
            atomic_inc(escaped);
}
