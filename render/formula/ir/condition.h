/* render/formula/ir/condition.h: how near a condition is to changing. */
#pragma once
#include "render/formula/ir/ir.h"

/* Two reals, such that a condition holds while the first is the lower. */
struct sides {
    ref low, high;
};

/* Adds them to ir. They vary continuously if the condition is made of inequalities. */
struct sides condition_sides(struct ir *ir, ref condition);
