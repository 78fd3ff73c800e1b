/* render/formula/deep/routines.h: from terms to what samples run, on the CPU and in OpenCL C. */
#pragma once
#include "render/error.h"
#include "render/formula/deep/graph.h"

/* What a sample computes. */
enum path {
    PATH_DIFFERENCE, /* its next difference from the reference */
    PATH_DIRECT,     /* its next z, with no reference */
    PATH_COUNT,
};

/* A formula has a routine for each path of each of its different steps. */
static inline unsigned routine_index(unsigned step, enum path path)
{
    return step * PATH_COUNT + path;
}

/* The terms that a routine reads from its row of the tables, in order. */
struct row_terms {
    term *terms;
    uint32_t count;
};

/* The results are d and its two derivatives. Both outputs come zeroed, and the caller frees their
 * arrays, even after a failure. */
MUST_USE enum status routine_of_terms(const struct graph *graph,
                                      const struct terms results[RENEWED_TERMS / 2],
                                      struct term_routine *routine, struct row_terms *row,
                                      struct error *err);

/* program_step() of kernels/deep_program_walk.h. It holds no constant of the formula, so formulas
 * that differ only in those share a build. The caller frees it; NULL if memory ran out. */
char *routines_opencl(const struct term_routine *routines, size_t count);
