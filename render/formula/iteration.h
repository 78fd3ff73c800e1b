/* render/formula/iteration.h: a formula as the engines iterate it, with its start, its stop, and
 * whatever else must be carried along for the channels that are wanted. */
#pragma once
#include "render/formula/program.h"

/* Read-only once made. */
struct iteration {
    struct executable start, step;
    struct orbit_code code; /* for the CPU */
    char *opencl;           /* both functions */
};

struct iteration_params {
    const struct program *step, *start, *stop; /* the last two may be NULL */
    bool julia, holomorphic;                   /* as in struct step_formula */
    unsigned channels;
    unsigned real_bits; /* matters only to the gradient */
};

/* Quick. The caller owns *out until iteration_free(). STATUS_TOO_LARGE: err names the field. */
MUST_USE enum status iteration_create(const struct iteration_params *params, struct iteration **out,
                                      struct error *err);

/* Freeing NULL does nothing. */
void iteration_free(struct iteration *iteration);
