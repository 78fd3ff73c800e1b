/* render/find/find.h: finds the miniature set of lowest period in a view. docs/find.md explains
 * how. */
#pragma once
#include "render/find/params.h"

struct miniature {
    uint32_t period;
    char *re, *im, *size; /* the whole set's size is 1 */

    /* The view about that centre that shows it as the whole set is shown. */
    char *span, *transform; /* the second is NULL where it would be plain */
    double rotate;
    bool flip;
    uint64_t iterations;
};

/* Quick. STATUS_INVALID: it is a Julia set, or its formula has no deep form. */
MUST_USE enum status find_check(const struct plan *plan, struct error *err);

/* Takes as long as some tens of reference orbits. The caller frees *out with miniature_clear().
 * STATUS_NOT_FOUND: the view holds none. STATUS_INVALID: as find_check(), or the formula has no
 * critical point. STATUS_TOO_LARGE: it is too deep. */
MUST_USE enum status find_miniature(const struct find_params *params, struct miniature *out,
                                    struct error *err);

/* Does nothing to one that is zeroed. */
void miniature_clear(struct miniature *miniature);
