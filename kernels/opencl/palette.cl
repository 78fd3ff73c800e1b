/* kernels/opencl/palette.cl: the shader that looks a smooth count up in the palette. */

SHADE_SAMPLE
{
    return palette_colour(shading, palette, count, z);
}
