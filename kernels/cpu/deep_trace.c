/* Follows one sample through every step, in extended arithmetic. */
#include "kernels/cpu/deep.h"
#include "kernels/deep_walk.h"
#include "kernels/sampler.h"

static size_t trace(const struct deep_inputs *inputs, uint32_t column, uint32_t row, size_t most,
                    double (*z)[2])
{
    const frame_t *frame = inputs->frame;
    struct deep_params params = *(const struct deep_params *)inputs->params;
    params.shortcuts = 0;
    struct tables tables = {&params, inputs->points, NULL, inputs->blocks, frame->folds};
    struct point offset = sample_point(frame, r_splat((scalar)column), r_splat((scalar)row));
    struct group group = {offset, place_in(EXTENDED, 0, 0), sample_begin(tables, offset)};

    size_t taken = 0;
    for (; taken < most && group.place.mode != MODE_DONE; taken++) {
        while (!at_points(tables, &group))
            group.place.position = params.levels[++group.place.level].first;
        walk_extended_step(frame->folds | EXTENDED, tables, &group);
        struct point point = pair_to_point(ORDINARY, group.sample.delta.d);
        if (group.place.mode != MODE_DONE) {
            uint32_t index = at_points(tables, &group) ? group.place.position : params.origin;
            struct pair at = pair_share(EXTENDED, reference_at(EXTENDED, tables, index));
            point = pair_to_point(EXTENDED, pair_add(EXTENDED, at, group.sample.delta.d));
        }
        z[taken][0] = point.x[0];
        z[taken][1] = point.y[0];
    }
    return taken;
}

const struct deep_trace_kernel VARIANT(deep_trace_kernel) = {trace};
