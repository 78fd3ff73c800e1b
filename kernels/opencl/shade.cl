/* kernels/opencl/shade.cl: colours finished rectangles with a shader's shade_sample(), and resolves
 * them, so that only pixels cross the bus. Each work-item makes one pixel. */

INLINE struct result load_result(__global const uint *results, uint channels, uint size, uint index)
{
    struct point zero = {0, 0};
    struct result result = result_of(results[index], zero);
#define LOAD(name, member)              \
    if (channels & 1 << CHANNEL_##name) \
        result.member = as_float(results[index += size]);
    EACH_CHANNEL(LOAD)
    return result;
}

BATCH_KERNEL shade(const struct round round, __global const uint *restrict inputs,
                   __global const uint *restrict results,
                   __global const struct gamma *restrict gamma, __global uint *restrict pixels)
{
    __global const struct rectangle *own = AT(const struct rectangle, inputs, 0) + get_group_id(0);
    uint pixel = ITEM_NUMBER, side = own->side, width = own->width, size = width * own->height;
    if (!TAKES_PART(round) || pixel >= size / (side * side))
        return;
    const frame_t frame = *AT(const frame_t, inputs, own->shader_frame);
    const struct shading shading = *AT(const struct shading, inputs, own->shading);
    __global const struct palette *palette = AT(const struct palette, inputs, own->palette);

    uint left = pixel % (width / side) * side, top = pixel / (width / side) * side;
    light sum = 0;
    for (uint j = top; j < top + side; j++) {
        for (uint i = left; i < left + side; i++) {
            struct result result = load_result(AT(const uint, results, own->results), own->channels,
                                               size, j * width + i);
            struct point place = rectangle_place(own, inputs, i, j);
            result.gradient.x *= sample_scale(&frame, place.y);
            result.gradient.y *= sample_scale(&frame, place.y);
            light colour = shade_sample(&frame, &shading, palette, gamma,
                                        sample_point(&frame, place.x, place.y), result);
            if (own->channels & CHANNELS_GRADIENT) {
                struct lighting lighting = sample_lighting(&shading, result);
                colour = apply_lighting(colour, (float)lighting.gain, (float)lighting.glow);
            }
            sum += colour;
        }
    }
#define STORE(name, function, type)     \
    if (own->resolve == RESOLVE_##name) \
        AT(type, pixels, own->pixels)[pixel] = function(gamma, sum, side * side);
    EACH_RESOLVE(STORE)
}
