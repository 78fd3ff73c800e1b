#include "render/opencl/task/layout.h"

#include <string.h>

#include "render/util.h"

enum { ALIGNMENT = 128 }; /* a warp's worth of words */

static uint32_t allot(struct layout *layout, enum slot slot, size_t bytes)
{
    size_t start = layout->sizes.device[slot];
    layout->sizes.device[slot] += roundup(bytes, ALIGNMENT);
    return (uint32_t)start;
}

static size_t plane_bytes(const struct member *member)
{
    return (size_t)member->block.width * member->block.height * sizeof(uint32_t);
}

static size_t frame_bytes(unsigned real_bits)
{
    return real_bits == 64 ? sizeof(struct frame_f64) : sizeof(struct frame_f32);
}

static const void *frame_in(const struct plan *plan, unsigned real_bits)
{
    return real_bits == 64 ? (const void *)&plan->f64 : &plan->f32;
}

static void place_method(struct layout *layout, size_t index, const struct member *member)
{
    const struct block *block = &member->block;
    size_t plane = plane_bytes(member), results = plane * (1 + __builtin_popcount(block->channels));
    struct rectangle *own = &layout->rectangles[index];
    *own = (struct rectangle){block->column,
                              block->row,
                              block->width,
                              block->height,
                              .limit = member->params.plan->f32.limit,
                              .limit_laps = member->params.plan->f32.limit_laps,
                              .channels = block->channels};
    own->frame = allot(layout, SLOT_INPUTS, frame_bytes(member->code.real_bits));
    own->list = block->columns ? allot(layout, SLOT_INPUTS, 2 * plane) : 0;
    own->results = allot(layout, SLOT_RESULTS, results);
    own->state = allot(layout, SLOT_STATE, plane / sizeof(uint32_t) * member->code.state_bytes);
    own->live = allot(layout, SLOT_LIVE, plane);
    if (!member->shader || member->params.keep)
        layout->results[index] = (struct extent){own->results, results};
}

static void place_shader(struct layout *layout, size_t index, const struct member *member)
{
    struct rect rect = member->params.rect;
    size_t pixels = (size_t)rect.width * rect.height * member->output.bytes;
    struct rectangle *own = &layout->rectangles[index];
    own->side = task_side(&member->params);
    own->resolve = member->output.resolve;
    own->shader_frame = allot(layout, SLOT_INPUTS, frame_bytes(member->shader_bits));
    own->shading = allot(layout, SLOT_INPUTS, sizeof(struct shading));
    own->palette = allot(layout, SLOT_INPUTS, sizeof(struct palette));
    own->pixels = allot(layout, SLOT_PIXELS, pixels);
    layout->pixels[index] = (struct extent){own->pixels, pixels};
}

void layout_plan(const struct member *const *members, size_t count, struct layout *out)
{
    *out = (struct layout){.count = count};
    allot(out, SLOT_INPUTS, count * sizeof(struct rectangle));
    size_t fetched = 0;
    for (size_t i = 0; i < count; i++) {
        place_method(out, i, members[i]);
        if (members[i]->shader)
            place_shader(out, i, members[i]);
        fetched = MAX(fetched, out->results[i].start + out->results[i].size);
    }
    out->host_pixels = out->sizes.device[SLOT_INPUTS];
    out->host_results = out->host_pixels + out->sizes.device[SLOT_PIXELS];
    /* The CPU reads results by whole vectors. */
    out->sizes.host = out->host_results + fetched + BLOCK_ALIGN * sizeof(uint32_t);
}

void layout_write_inputs(const struct layout *layout, const struct member *const *members,
                         char *host)
{
    memcpy(host, layout->rectangles, layout->count * sizeof(struct rectangle));
    for (size_t i = 0; i < layout->count; i++) {
        const struct member *member = members[i];
        const struct plan *plan = member->params.plan;
        const struct rectangle *own = &layout->rectangles[i];
        unsigned bits = member->code.real_bits;
        memcpy(host + own->frame, member->code.frame ?: frame_in(plan, bits), frame_bytes(bits));
        if (own->list)
            memcpy(mempcpy(host + own->list, member->block.columns, plane_bytes(member)),
                   member->block.rows, plane_bytes(member));
        if (!member->shader)
            continue;
        memcpy(host + own->shader_frame, frame_in(plan, member->shader_bits),
               frame_bytes(member->shader_bits));
        memcpy(host + own->shading, &plan->shading, sizeof plan->shading);
        memcpy(host + own->palette, &plan->palette, sizeof plan->palette);
    }
}

void layout_read_output(const struct layout *layout, size_t index, const struct member *member,
                        char *host)
{
    const struct task_params *params = &member->params;
    const char *pixels = host + layout->host_pixels + layout->pixels[index].start;
    size_t row_bytes = params->rect.width * member->output.bytes;
    for (size_t row = 0; member->shader && row < params->rect.height; row++)
        memcpy((char *)params->out + row * params->stride_bytes, pixels + row * row_bytes,
               row_bytes);
    if (layout->results[index].size == 0)
        return;
    struct block block = member->block;
    block.out = planes_at((uint32_t *)(host + layout->host_results + layout->results[index].start),
                          block.channels, block.width, block.height);
    task_give_results(params, isa_best(ISA_COUNT - 1), &block);
}
