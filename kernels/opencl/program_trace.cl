/* kernels/opencl/program_trace.cl: one sample's steps, with the user's program_trace(). Needs
 * TRACE_WIDTH, the number of its results. render/formula/trace.c lays out the arguments. */

__kernel void trace(const frame_t frame, __global const real *input, __global real *output)
{
    struct point z = {input[0], input[1]}, c = {input[2], input[3]};
    for (real n = input[4]; n <= input[5]; n++, output += TRACE_WIDTH) {
        program_trace(z, c, n, output);
        z = point_of(output[0], output[1]);
    }
}
