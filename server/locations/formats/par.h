/* server/locations/formats/par.h: the parts of Fractint's format. */
#pragma once
#include "server/locations/reading.h"

struct programs;

struct par_type {
    const char *name;
    enum { PAR_FROM_C, PAR_FROM_0, PAR_JULIA, PAR_NEWTON } kind; /* where z starts */
    const char *corners, *params;                                /* defaults */
    double bailout; /* the default, or 0 if no orbit escapes */

    /* Its programs; or, where they depend on `params`, a function that writes them. */
    const char *step, *stop;
    void (*write)(struct reading *reading, const double *params, struct programs *programs);
};

/* NULL if the entry is refused. */
const struct par_type *par_read_type(struct reading *reading);

/* Returns by how much our counts exceed Fractint's. Call it after the frame is read. */
unsigned par_read_formula(struct reading *reading, const struct par_type *type);

/* By center-mag or corners, on Fractint's 4:3 screen. */
void par_read_frame(struct reading *reading, const char *usual_corners);

void par_read_colors(struct reading *reading, unsigned count_excess);
