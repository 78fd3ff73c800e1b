/* render/deep/rounding.h: turns tables into those that the f32 kernels read. Each is rounded in
 * place, since the result is smaller. */
#pragma once
#include <stddef.h>

#include "kernels/deep_tables.h"
#include "kernels/frame.h"

struct rounding {
    size_t from_bytes, to_bytes; /* of an entry */
    /* The two may overlap. */
    void (*round)(void *to, const void *from);
};

extern const struct rounding point_rounding, segment_rounding, params_rounding;

/* Gives *to, which is the plan's f32 frame, the placement's centre and basis. */
void round_placement(struct frame_f32 *to, const struct frame_f64 *placement);
