/* render/formula/ir/derivative.h: forward differentiation of the IR. */
#pragma once
#include "render/formula/ir/ir.h"

/* Given the derivative of each input along some direction, adds those of `value`'s parts to ir,
 * and returns them. ABSENT stands for a derivative that is always 0. Where a function has none, as
 * sqrt at 0, it is taken to be 0: orbits start there, and must not all become NaN. */
struct number differentiate(struct ir *ir, struct number value, const ref seeds[INPUT_COUNT]);
