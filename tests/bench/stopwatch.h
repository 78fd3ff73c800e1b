/* tests/bench/stopwatch.h: times rivals side by side. */
#pragma once
#include <stddef.h>
#include <time.h>

struct rival {
    void (*run)(void *context);
    void *context;
    double best_ms; /* filled by race() */
};

/* Runs the rivals in turn, round after round, for at least one round and about `seconds`, and
 * keeps each one's best time. CLOCK_PROCESS_CPUTIME_ID leaves out time lost to other programs;
 * CLOCK_MONOTONIC is for work on several threads or a device. */
void race(struct rival *rivals, size_t count, clockid_t clock, double seconds);
