/* render/cpu/engine.h: the CPU as an engine. */
#pragma once
#include "render/cpu/host.h"
#include "render/engine.h"

/* NULL if memory ran out. */
struct engine *cpu_engine_create(enum isa isa, unsigned threads);

/* Estimates the steps that a prepared plan's crop will take, from a sparse grid of its samples.
 * Takes a few milliseconds at most, and far less on a cheap picture. */
double cpu_probe_steps(const struct engine *cpu, const struct plan *plan);
