#include "tests/bench/stopwatch.h"

#include <math.h>

static double read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void race(struct rival *rivals, size_t count, clockid_t clock, double seconds)
{
    for (size_t i = 0; i < count; i++)
        rivals[i].best_ms = INFINITY;
    double end = read_ms(clock) + seconds * 1e3;
    do {
        for (size_t i = 0; i < count; i++) {
            double start = read_ms(clock);
            rivals[i].run(rivals[i].context);
            rivals[i].best_ms = fmin(rivals[i].best_ms, read_ms(clock) - start);
        }
    } while (read_ms(clock) < end);
}
