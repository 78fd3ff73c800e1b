#include "render/measure/summary.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

struct summary summarise(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    struct summary summary = {
        .min = values[0],
        .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
        .max = values[count - 1],
    };
    summary.spread = summary.median > 0 ? (summary.max - summary.min) / summary.median : 0;
    return summary;
}

uint32_t crossover_after(uint32_t so_far, uint32_t size, double device_ms, double cpu_ms)
{
    return device_ms < cpu_ms ? (so_far ?: size) : 0;
}
