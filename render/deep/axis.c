#include "render/deep/axis.h"

#include <stdlib.h>

/* Further off, the distance to the fold is radius enough. A wide view skips little in any case. */
#define NEAR_REACHES 4
#define WIDEST_REACH 0x1p-24
/* About one sample in this many is still folding when the gain has reached it. */
#define SAFE_GAIN 0x1p12

bool axis_is_near(const struct deep_view *view)
{
    const struct orbit_key *key = &view->orbit;
    if (!(key->folds & FOLD_ABS) || ext_to_double(view->reach) > WIDEST_REACH)
        return false;
    if (key->julia)
        return mpfr_zero_p(key->c_im);
    struct ext off = ext_from_mpfr(key->c_im);
    return ext_less(ext_make(fabs(off.mantissa), off.exponent),
                    ext_scale(view->reach, NEAR_REACHES));
}

void axis_follow(struct axis *axis, uint32_t index, const struct deep_point *point)
{
    struct ext gain = ext_add(axis->gain, ext_of(1));
    if (ext_less(gain, ext_of(SAFE_GAIN)) && axis->fold_count < AXIS_MOST_FOLDS)
        axis->folds[axis->fold_count++] = index;
    axis->gain = ext_mul(gain, ext_make(2 * fabs(point->x), point->x_exponent));
}

static int compare_indices(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

bool axis_may_fold(const struct axis *axis, uint32_t index)
{
    return axis->fold_count &&
           bsearch(&index, axis->folds, axis->fold_count, sizeof index, compare_indices);
}
