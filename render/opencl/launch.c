/* An empty rectangle still gets one work-group, which is how a program is warmed up. */
#include "render/opencl/launch.h"

#include "render/util.h"

static size_t items_for(size_t things, size_t per_item)
{
    return MAX(howmany(things, per_item), 1);
}

enum status launch_iterate(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                           cl_event *done, struct error *err)
{
    struct argument arguments[] = {
        with->real_bits == 64 ? VALUE(*with->f64) : VALUE(*with->f32),
        VALUE(with->launch),
        BUFFER(with->count),
        BUFFER(with->z),
        BUFFER(with->state),
        BUFFER(with->tally),
        BUFFER(with->tables[0]),
        BUFFER(with->tables[1]),
        BUFFER(with->tables[2]),
        BUFFER(with->tables[3]),
        {0},
    };
    struct kernel_call call = {
        .arguments = arguments,
        .items = {items_for(with->launch.width, 1),
                  items_for(with->launch.height, with->samples_per_item)},
        .group = {GROUP_WIDTH, GROUP_HEIGHT},
    };
    return kernel_enqueue(queue, kernel, &call, done, err);
}

enum status launch_tally(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                         cl_event *done, struct error *err)
{
    uint32_t samples = with->launch.width * with->launch.height;
    struct argument arguments[] = {
        VALUE(samples), VALUE(with->f32->limit), BUFFER(with->count), BUFFER(with->tally), {0},
    };
    struct kernel_call call = {
        .arguments = arguments,
        .items = {items_for(samples, TALLY_PER_ITEM), 1},
        .group = {TALLY_GROUP, 1},
    };
    return kernel_enqueue(queue, kernel, &call, done, err);
}

enum status launch_shade(cl_command_queue queue, cl_kernel kernel, const struct bindings *with,
                         cl_event *done, struct error *err)
{
    struct argument arguments[] = {
        VALUE(*with->f32),     VALUE(with->launch),
        VALUE(*with->shading), VALUE(with->side),
        BUFFER(with->count),   BUFFER(with->z),
        BUFFER(with->palette), BUFFER(with->gamma),
        BUFFER(with->pixels),  {0},
    };
    struct kernel_call call = {
        .arguments = arguments,
        .items = {items_for(with->launch.width, with->side),
                  items_for(with->launch.height, with->side)},
        .group = {GROUP_WIDTH, GROUP_HEIGHT},
    };
    return kernel_enqueue(queue, kernel, &call, done, err);
}
