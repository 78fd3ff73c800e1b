/* kernels/cpu/program_colour.c: colours a block with the user's program. */
#include <sys/param.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/slots.h"
#include "kernels/program_colour.h"

/* Fills the inputs from the block's elements, padding and all, starting at `first`. */
static void take_inputs(const struct routine *routine, const frame_t *frame,
                        const struct shading *shading, const struct block *block, uint32_t first,
                        struct slot *slots, size_t vectors)
{
    uint32_t column = first % block->out.stride;
    uint32_t row = first / block->out.stride;
    for (size_t i = 0; i < vectors; i++) {
        size_t at = first + i * LANES;
        struct result result = planes_load(&block->out, CHANNELS_ALL, at);
        struct outcome outcome = sample_outcome(frame, shading, result);
        struct point point = block_row_points(frame, block, column, row);
        set_point(&slots[INPUT_Z_RE], i, result.z);
        set_point(&slots[INPUT_C_RE], i, start_c(frame, point));
        slots[INPUT_N].vectors[i] = outcome.n;
        slots[INPUT_SMOOTH].vectors[i] = outcome.smooth;
        slots[INPUT_ESCAPED].vectors[i] = outcome.escaped;
        if (routine->reads_gradient) {
            slots[INPUT_DISTANCE].vectors[i] = sample_distance(result);
            slots[INPUT_SLOPE].vectors[i] = complex_arg(sample_slope(result));
        }

        column += LANES;
        if (column == block->out.stride) {
            column = 0;
            row++;
        }
    }
}

static void give_pixels(const struct shade_call *call, size_t at, struct rgb colour)
{
    word pixels = component_byte(colour.red) | component_byte(colour.green) << 8 |
                  component_byte(colour.blue) << 16 | 0xff000000U;
    if (!call->shading->own_interior)
        pixels = w_select(w_eq(w_load_counts(call->block->out.count + at), w_splat(0)),
                          w_splat(call->palette->colours[PALETTE_INTERIOR]), pixels);
    w_store_counts(call->pixels + at, pixels);
}

static void give_lights(const struct shade_call *call, size_t at, struct rgb colour)
{
    colour = rgb_light(call->gamma, call->shading->fine, colour);
    for (int lane = 0; lane < LANES; lane++)
        call->lights[at + lane] = call->shading->own_interior || call->block->out.count[at + lane]
                                      ? (light){(float)colour.red[lane], (float)colour.green[lane],
                                                (float)colour.blue[lane], WHITE}
                                      : call->palette->lights[PALETTE_INTERIOR];
}

static void shade(const struct routine *routine, const void *frame, const struct shade_call *call)
{
    struct slot slots[ROUTINE_MAX_SLOTS];
    put_table(slots[INPUT_PALETTE].vectors, call->palette->colours);
    fill_constants(routine, slots, CHUNK_VECTORS);
    const real *red = slots[routine->results[0]].vectors;
    const real *green = slots[routine->results[1]].vectors;
    const real *blue = slots[routine->results[2]].vectors;

    uint32_t elements = call->block->out.stride * call->block->height;
    for (uint32_t first = 0; first < elements; first += CHUNK_SAMPLES) {
        size_t vectors = MIN(elements - first, CHUNK_SAMPLES) / LANES;
        take_inputs(routine, frame, call->shading, call->block, first, slots, vectors);
        run_instructions(routine->instructions, routine->instructions + routine->instruction_count,
                         slots, vectors);
        for (size_t i = 0; i < vectors; i++) {
            if (call->pixels)
                give_pixels(call, first + i * LANES, rgb_of(red[i], green[i], blue[i]));
            else
                give_lights(call, first + i * LANES, rgb_of(red[i], green[i], blue[i]));
        }
    }
}

const struct colour_kernel VARIANT(colour_kernel) = {shade};
