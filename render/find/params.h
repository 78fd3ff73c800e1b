/* render/find/params.h: what a search for a miniature set is given. */
#pragma once
#include "render/plan.h"

struct find_params {
    const struct plan *plan; /* its iteration limit bounds the period */
    double depth;            /* how far to go: 0 keeps the view's span, and 1 frames the set */
    uint64_t most_digits;    /* of depth, or 0 */
    /* Is called every few milliseconds with a guess from 0 to 1. A failure ends the search. */
    enum status (*report)(void *context, double progress, struct error *err);
    void *context;
};
