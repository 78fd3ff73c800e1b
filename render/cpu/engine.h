/* render/cpu/engine.h: the CPU as an engine. */
#pragma once
#include "kernels/isa.h"
#include "render/engine.h"

/* Cores that this process may use, by its affinity and its cgroup's quota. */
unsigned cpu_cores(void);

/* The widest instruction set that the CPU has and FRACTILE_ISA allows. */
MUST_USE enum status cpu_isa(enum isa *out, struct error *err);

/* NULL if memory ran out. */
struct engine *cpu_engine_create(enum isa isa, unsigned threads);

/* Estimates the steps that a prepared plan's crop will take, from a sparse grid of its samples.
 * Takes a few milliseconds at most, and far less on a cheap picture. */
double cpu_probe_steps(const struct engine *cpu, const struct plan *plan);
