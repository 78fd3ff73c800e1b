/* kernels/opencl/shade.cl: colours a finished rectangle with a shader's shade_sample(), and
 * resolves it, so that only pixels cross the bus. Each work-item makes one pixel. */

__kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1))) void
shade(const frame_t frame, const struct launch launch, const struct shading shading,
      const uint side, const uint resolve, __global const int *restrict list,
      __global const uint *restrict results, __global const struct palette *restrict palette,
      __global const struct gamma *restrict gamma, __global void *restrict pixels)
{
    uint left = get_global_id(0) * side, top = get_global_id(1) * side;
    if (left >= launch.width || top >= launch.height)
        return;

    light sum = 0;
    for (uint j = top; j < top + side; j++) {
        for (uint i = left; i < left + side; i++) {
            struct result result = load_result(&launch, results, j * launch.width + i);
            light colour = shade_sample(&frame, &shading, palette, gamma,
                                        launch_point(&frame, &launch, list, i, j), result);
            if (launch.channels & CHANNELS_GRADIENT) {
                struct lighting lighting = sample_lighting(&shading, result);
                colour = apply_lighting(colour, (float)lighting.gain, (float)lighting.glow);
            }
            sum += colour;
        }
    }
    uint pixel = get_global_id(1) * (launch.width / side) + get_global_id(0);
#define STORE(name, function, type) \
    if (resolve == RESOLVE_##name)  \
        ((__global type *)pixels)[pixel] = function(gamma, sum, side * side);
    EACH_RESOLVE(STORE)
}
