#include "render/opencl/task/pace.h"

#include <math.h>

enum {
    MAX_STEPS = 1 << 22,
    MAX_GROWTH = 16,  /* a very short launch is timed poorly */
    ROUND_STEPS = 16, /* kernels run whole bursts fastest */
};

static const double MAX_LAUNCH_MS = 10;

static uint32_t whole_steps(double steps)
{
    uint32_t whole = (uint32_t)fmax(1, fmin(steps, MAX_STEPS));
    return whole < ROUND_STEPS ? whole : whole - whole % ROUND_STEPS;
}

uint32_t pace_first(double step_ms, double samples, double budget_ms)
{
    return step_ms > 0 ? whole_steps(fmin(budget_ms, MAX_LAUNCH_MS) / (step_ms * samples)) : 1;
}

uint32_t pace_next(struct measured_launch last, double budget_ms)
{
    double growth = last.ms > 0 ? fmin(budget_ms, MAX_LAUNCH_MS) / last.ms : MAX_GROWTH;
    return whole_steps(last.steps * fmin(growth, MAX_GROWTH));
}

/* The live samples took every step and the others at most that, which brackets the truth. */
double pace_learn(double step_ms, struct measured_launch first, double samples, double live)
{
    double least = first.ms / (first.steps * samples);
    if (live == 0)
        return step_ms > 0 ? fmax(step_ms, least) : 0;
    double most = first.ms / (first.steps * live);
    return step_ms > 0 ? fmax(least, fmin(step_ms, most)) : most;
}
