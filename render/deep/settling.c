#include "render/deep/settling.h"

/* Squeezing between a pair of fixed points for n steps shrinks the multiplier to about 1 / n^2, and
 * the orbit may yet escape. Only an attracting cycle takes it this far below that. */
#define SQUEEZE_FLOOR 0x1p-6
/* n is below 2^31, so this is past any squeeze. */
#define SETTLED_MULTIPLIER 0x1p-80

/* The multiplier counts from the nearest approach to a critical point, since the one step from
 * there may shrink it without bound whether or not the orbit goes on to escape. An error e in a
 * later step has the effect of e / multiplier in the first, where c comes in. */
bool settling_follow(struct settling *settling, struct ext distance, struct ext stretch)
{
    if (!settling->begun || ext_less(ext_scale(distance, 2), settling->nearest)) {
        settling->begun = true;
        settling->nearest = distance;
        settling->multiplier = ext_of(1);
        settling->age = 0;
        return false;
    }
    settling->multiplier = ext_mul(settling->multiplier, stretch);
    double age = ++settling->age, multiplier = ext_to_double(settling->multiplier);
    if (multiplier * age * age > SQUEEZE_FLOOR)
        settling->error_gain += 1 / multiplier;
    return multiplier < SETTLED_MULTIPLIER;
}

/* z' = z + z^2 + t takes pi / sqrt(t) steps to get past 0, and no escape is slower. So an orbit
 * that returns within this cannot escape in time. */
double cycle_tolerance(double limit)
{
    return MIN(0x1p-34, 1 / (limit * limit));
}
