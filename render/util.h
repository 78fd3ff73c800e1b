/* render/util.h: the few lines that every part needs. */
#pragma once
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX, howmany, roundup */
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Milliseconds on the monotonic clock. */
static inline double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A time of now_ms() as a deadline for a wait on CLOCK_MONOTONIC. */
static inline struct timespec deadline_at(double ms)
{
    int64_t ns = (int64_t)(ms * 1e6);
    return (struct timespec){.tv_sec = ns / 1000000000, .tv_nsec = ns % 1000000000};
}
