/* kernels/opencl/program_colour.cl: the shader that calls the user's program_colour(). */

SHADE_SAMPLE
{
    struct outcome outcome = sample_outcome(frame, shading, result);
    struct point c = start_c(frame, sample);
    struct rgb colour =
        rgb_light(gamma, shading->fine,
                  program_colour(result.z, c, outcome.n, outcome.smooth, outcome.escaped,
                                 sample_distance(result), complex_arg(sample_slope(result)),
                                 palette->colours));
    if (is_unescaped(result) && !shading->own_interior)
        return palette->lights[PALETTE_INTERIOR];
    return (light)((float)colour.red, (float)colour.green, (float)colour.blue, (float)WHITE);
}
