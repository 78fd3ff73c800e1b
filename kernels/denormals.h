/* kernels/denormals.h: whether this thread takes denormal numbers as zero, as many devices do. */
#pragma once
#include <stdint.h>

/* Flushes denormal operands and results from now on. Returns what denormals_restore() needs. */
uint64_t denormals_flush(void);
void denormals_restore(uint64_t before);
