/* kernels/opencl/palette.cl: the shader that looks a sample up in the palette. */

SHADE_SAMPLE
{
    real fraction = smooth_fraction(shading, result);
    uint phase = shading->scale == PALETTE_LINEAR
                     ? linear_phase(shading, result, fraction)
                     : scaled_phase(shading, palette, result, fraction);
    uint index = palette_index(result.count, phase);
    return shading->fine ? fine_palette_light(palette, index, phase) : palette->lights[index];
}
