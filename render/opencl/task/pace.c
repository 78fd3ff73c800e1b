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

uint32_t pace_steps(struct pace pace, double samples, double budget_ms)
{
    budget_ms = fmin(budget_ms, MAX_LAUNCH_MS);
    double rate = fmax(pace.least_rate, pace.step_ms > 0 ? 1 / pace.step_ms : 0);
    double growth = pace.last.ms > 0 ? fmin(budget_ms / pace.last.ms, MAX_GROWTH) : MAX_GROWTH;
    return whole_steps(fmax(budget_ms * rate / samples, pace.last.steps * growth));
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
