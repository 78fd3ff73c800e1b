/* kernels/opencl/shade.cl: colours a finished rectangle with a shader's shade_sample(), and
 * averages it, so that only pixels cross the bus. Each work-item makes one pixel. */

__kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1))) void
shade(const struct frame_f32 frame, const struct launch launch, const struct shading shading,
      const uint side, __global const uint *restrict list, __global const uint *restrict results,
      __global const uint *restrict palette, __global const struct gamma *restrict gamma,
      __global uint *restrict pixels)
{
    uint left = get_global_id(0) * side, top = get_global_id(1) * side;
    if (left >= launch.width || top >= launch.height)
        return;

    struct light sum = {0, 0, 0};
    uint colour = 0;
    for (uint j = top; j < top + side; j++) {
        for (uint i = left; i < left + side; i++) {
            colour =
                shade_sample(&frame, &shading, palette, launch_point(&frame, &launch, list, i, j),
                             load_result(&launch, results, j * launch.width + i));
            if (side > 1)
                light_add(&sum, gamma, colour);
        }
    }
    if (side > 1)
        colour = light_average(sum, gamma, side * side);
    pixels[get_global_id(1) * (launch.width / side) + get_global_id(0)] = colour;
}
