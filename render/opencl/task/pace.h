/* render/opencl/task/pace.h: how many steps to give a launch. Nothing can stop a kernel, so its
 * length is what a cancel or a tile waits for, and what a display's watchdog judges. A launch must
 * allow for every live sample taking every step. */
#pragma once
#include <stdint.h>

struct measured_launch {
    uint32_t steps;
    double ms;
};

/* Each member shows some number of steps to be safe, or is 0. */
struct pace {
    double step_ms; /* the time of one step of one sample, which each program learns */
    /* Steps a millisecond that the device surely manages. It spares a new program a series of tiny
     * launches. A card that seems slower is busy for others, and short launches would not help. */
    double least_rate;
    struct measured_launch last; /* of these samples; since then some have only left */
};

uint32_t pace_steps(struct pace pace, double samples, double budget_ms);

/* The new step_ms, after a first launch of `samples` that left `live` of them unfinished. */
double pace_learn(double step_ms, struct measured_launch first, double samples, double live);
