/* kernels/opencl/palette.cl: the shader that looks a smooth count up in the palette. */

SHADE_SAMPLE
{
    uint index = palette_index(shading, result.count, smooth_fraction(shading, result));
    return index < PALETTE_SIZE ? palette[index] : OPAQUE_BLACK;
}
