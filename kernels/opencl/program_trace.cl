/* kernels/opencl/program_trace.cl: one sample's steps, with the user's program_trace(). Needs
 * TRACE_WIDTH, the number of its results. render/formula/trace.c lays out the arguments. */

__kernel void trace(const frame_t frame, __global const real *input, __global real *output)
{
    struct point z = {input[0], input[1]}, previous = {input[2], input[3]};
    struct point c = {input[4], input[5]};
    for (real n = input[6]; n <= input[7]; n++, output += TRACE_WIDTH) {
        program_trace(z, previous, c, n, output);
        previous = z;
        z = point_of(output[0], output[1]);
    }
}
