/* render/measure/summary.h: repeated timings, in brief. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct summary {
    double min, median, max;
    double spread; /* (max - min) / median */
};

/* Sorts the values, of which there is at least one. */
struct summary summarise(double *values, size_t count);

/* The size since which a device has beaten the CPU every time, or 0. Call it for each size in
 * rising order, with its last result. A time of NaN never wins. */
uint32_t crossover_after(uint32_t so_far, uint32_t size, double device_ms, double cpu_ms);
