/* What every engine does with a task's parameters. */
#include "render/engine.h"

#include <string.h>

#include "render/util.h"

uint32_t task_side(const struct task_params *params)
{
    return params->columns ? 1 : params->plan->view.samples;
}

struct block task_block(const struct task_params *params)
{
    uint32_t side = task_side(params);
    return (struct block){
        .column = params->rect.x * side,
        .row = params->rect.y * side,
        .width = params->rect.width * side,
        .height = params->rect.height * side,
        .columns = params->columns,
        .rows = params->rows,
        .channels = output_layout(params->plan, params->output).channels,
    };
}

static void give_long_counts(const struct block *block, size_t at, char *to)
{
    for (size_t i = 0; i < block->width; i++) {
        uint32_t count = (uint32_t)MIN(planes_count(&block->out, at + i), UINT32_MAX);
        memcpy(to + i * sizeof count, &count, sizeof count);
    }
}

void task_give_results(const struct task_params *params, enum isa isa, const struct block *block)
{
    const struct plan *plan = params->plan;
    if (params->keep)
        planes_copy(params->keep, &block->out, block->width, block->height);
    char *to = params->out;
    for (size_t row = 0; row < block->height; row++, to += params->stride_bytes) {
        size_t at = row * block->out.stride;
        if (params->output == OUTPUT_RECORDS)
            PICK_VARIANT(records_kernel, f32, isa)
                ->write(&plan->records, &plan->shading, &block->out, at, block->width, to);
        else if (params->output == OUTPUT_COUNTS && block->channels & CHANNELS_LAPS)
            give_long_counts(block, at, to);
        else if (params->output == OUTPUT_COUNTS && block->out.count != params->out)
            memcpy(to, block->out.count + at, block->width * sizeof(uint32_t));
    }
}
