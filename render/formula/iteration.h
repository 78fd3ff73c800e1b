/* render/formula/iteration.h: a formula as the engines iterate it, with its start, its stop, and
 * whatever else must be carried along for the channels that are wanted. */
#pragma once
#include "render/formula/formula.h"
#include "render/formula/program.h"

/* Read-only once made. */
struct iteration {
    struct executable start, step;
    struct orbit_code code; /* for the CPU */
    char *opencl;           /* both functions */
};

/* Quick. real_bits matters only to the gradient. The caller owns *out until iteration_free().
 * STATUS_TOO_LARGE: err names the field. */
MUST_USE enum status iteration_create(const struct step_formula *formula, unsigned channels,
                                      unsigned real_bits, struct iteration **out,
                                      struct error *err);

/* Freeing NULL does nothing. */
void iteration_free(struct iteration *iteration);
