/* server/locations/saving.h: a view in the terms of Kalles Fraktaler and Fraktaler 3. */
#pragma once
#include <stdio.h>

#include "render/plan.h"
#include "server/locations/fold_step.h"
#include "server/request/values.h"

struct saved_view {
    const struct plan *plan;
    char *re, *im;
    char *zoom; /* 4 over the height */

    /* As place_orientation() and place_stretch() take them. */
    double rotate, stretch_log2, stretch_angle;
    bool flip;

    struct fold_step steps[MAX_PERIOD];
    size_t step_count;

    char *extras; /* the fields that only we will read, as JSON without ' or # */
};

/* Writes the text before it, a number with a decimal point or an exponent, and a line end. */
void save_real(FILE *file, const char *before, double value, const char *line_end);
