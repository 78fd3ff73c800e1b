/* render/deep/square.h: the square of a fixed-point number, which is most of an orbit's work.
 *
 * It is the exact square, rounded to the nearest. So every way to compute it gives the same bits.
 */
#pragma once
#include <gmp.h>
#include <stddef.h>

#include "kernels/isa.h"

/* The limbs of room that a square of a number of so many limbs needs. */
static inline size_t square_room(size_t limbs)
{
    return (4 * limbs + 56) / 8 * 8;
}

/* The number has `limbs` limbs, of which the first `fraction`, at least 1, are below the point. Its
 * square must fit the same form, and is left at room + fraction. The room is aligned to 64 bytes.
 */
typedef void square_function(mp_limb_t *room, const mp_limb_t *number, size_t limbs,
                             size_t fraction);

/* The quickest that this CPU has, with instructions no wider than these. */
square_function *square_for(enum isa isa);

/* ---- For square.c ---- */

enum {
    SQUARE_CHECKED_BITS = 16, /* below the point; all that is left out is less than the last */
    IFMA_MAX_LIMBS = 2900,    /* beyond which its sums might overflow */
};

/* On x86-64 alone. Writes the square, plus half of its last place, from limb fraction - 1 of the
 * room to limb 2 * limbs. */
void square_with_ifma(mp_limb_t *room, const mp_limb_t *number, size_t limbs, size_t fraction);
