/* What every engine does with a task's parameters. */
#include "render/engine.h"

#include <string.h>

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
        else if (params->output == OUTPUT_COUNTS && block->out.count != params->out)
            memcpy(to, block->out.count + at, block->width * sizeof(uint32_t));
    }
}
