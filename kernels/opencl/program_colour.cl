/* kernels/opencl/program_colour.cl: the shader that calls the user's program_colour(). */

SHADE_SAMPLE
{
    struct outcome outcome = sample_outcome(frame, shading, result);
    struct point c = start_c(frame, sample);
    return program_colour(result.z, c, outcome.n, outcome.smooth, outcome.escaped);
}
