/* kernels/opencl/program_colour.cl: the shader that calls the user's program_colour(). */

SHADE_SAMPLE
{
    struct outcome outcome = sample_outcome(frame, shading, count, z);
    struct point c = start_c(frame, sample_point(frame, (real)column, (real)row));
    return program_colour(z, c, outcome.n, outcome.smooth, outcome.escaped);
}
