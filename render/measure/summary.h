/* render/measure/summary.h: repeated timings, in brief. */
#pragma once
#include <stddef.h>

struct summary {
    double min, median, max;
    double spread; /* (max - min) / median */
};

/* Sorts the values, of which there is at least one. */
struct summary summarise(double *values, size_t count);
