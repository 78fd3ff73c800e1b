/* render/opencl/task/pace.h: how many steps to give a launch. Nothing can stop a kernel, so its
 * length is what a cancel or a tile waits for, and what a display's watchdog judges.
 *
 * A rectangle's first launch must allow for every sample taking every step. It goes by `step_ms`,
 * the time of one step of one sample, which each program learns. From then on samples only leave,
 * so the last launch's time bounds the next one's. */
#pragma once
#include <stdint.h>

struct measured_launch {
    uint32_t steps;
    double ms;
};

/* step_ms is 0 if the program has never run. */
uint32_t pace_first(double step_ms, double samples, double budget_ms);

uint32_t pace_next(struct measured_launch last, double budget_ms);

/* The new step_ms, after a first launch of `samples` that left `live` of them unfinished. */
double pace_learn(double step_ms, struct measured_launch first, double samples, double live);
