/* kernels/opencl/palette.cl: the shader that looks a smooth count up in the palette. */

SHADE_SAMPLE
{
    uint index = palette_index(shading, count, smooth_fraction(shading, z));
    return index < PALETTE_SIZE ? palette[index] : OPAQUE_BLACK;
}
