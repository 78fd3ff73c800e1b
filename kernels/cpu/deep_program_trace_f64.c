/* Follows one deep sample of a program through every step, in extended arithmetic. */
#include "kernels/cpu/deep_program_slots.h"
#include "kernels/deep_program_walk.h"

struct tracer {
    struct group group;
    const struct term_routine *routines;
    struct slot *slots;
};

PROGRAM_STEP
{
    (void)direct;
    const struct tracer *tracer = (const struct tracer *)group;
    set_terms(traits, tracer->slots, 0, inputs);
    run_terms(traits, &tracer->routines[routine], row, tracer->slots, 1);
    return get_delta(traits, delta_slots(traits, tracer->slots, tracer->routines[routine].results),
                     0);
}

static struct point z_of(const struct group *group)
{
    const struct walker *walker = &group->walker;
    if (walker->done)
        return group->result.z;
    if (is_direct(group->tables, walker->row))
        return pair_to_point(ORDINARY, walker->sample.delta.d);
    struct pair at = pair_of_point(EXTENDED, group->tables.rows[walker->row].point);
    return pair_to_point(EXTENDED, pair_add(EXTENDED, at, walker->sample.delta.d));
}

static size_t trace(void *memory, const struct deep_program_inputs *inputs, uint32_t column,
                    uint32_t row, size_t most, double (*z)[2])
{
    frame_t frame = *inputs->frame;
    frame.shortcuts = 0;
    struct tracer tracer = {{.tables = tables_of(inputs)}, inputs->routines, memory};
    struct group *group = &tracer.group;
    group->tables.frame = &frame;
    walk_begin(EXTENDED, group,
               sample_point(&frame, r_splat((scalar)column), r_splat((scalar)row)));

    int64_t taken = (int32_t)inputs->params->first_count;
    while (taken < (int64_t)most && !group->walker.done) {
        group->walker.segment = NO_SEGMENT;
        if (is_direct(group->tables, group->walker.row))
            walk_directly(ORDINARY, group);
        else
            walk_beside_reference(EXTENDED, group);
        if (taken++ < 0)
            continue;
        struct point point = z_of(group);
        z[taken - 1][0] = point.x[0];
        z[taken - 1][1] = point.y[0];
    }
    return (size_t)taken;
}

const struct deep_program_tracer VARIANT(deep_program_tracer) = {trace};
