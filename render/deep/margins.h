/* render/deep/margins.h: the bounds that depend on the samples' precision, each with its reason. */
#pragma once

struct margins {
    /* How much of the sample spacing a segment may misplace the furthest sample by, through the
     * terms that its series leaves out, and through taking a step as linear. Far more would do, but
     * for views where the limit cuts through chaos: there many a sample is unescaped like its
     * neighbours by mere chance, and so counts as stable. The first recurs in every segment, and
     * costs little to shrink. In f32 both are about as large as rounding. */
    double series_error, linear_error;

    /* From this |d|, its square is far above the least real, which leaves room for a sample that
     * passes 0 more closely than it follows Z. */
    double extended_below;
    /* With this spacing or more, dc alone keeps d in range, as every step adds it. */
    double extended_spacing;

    /* If the gap to the escape radius is below this fraction of its square, the rounding of |z|^2
     * could put many of a view's samples on the wrong side. From the second |d|, they differ by far
     * more than that rounding. */
    double grazing_gap, extended_below_grazing;

    /* Neighbours are |d| / samples apart. Without the reference, each step rounds z in its last
     * place, and the orbit's gain adds those errors up. They must stay a small part of that
     * distance, 2^-11 in f64, so |d| must be above gain * samples * direct_error. Other orbits may
     * have more gain than the reference, so it must also be above least_direct. */
    double direct_error, least_direct;

    /* Of |u|^2 near a minibrot, so that u and its derivative stay in range. */
    double minibrot_radius2;

    /* Tiles across a square that shares a reference. An offset is rounded in its last place too. */
    unsigned most_tiles;
};

const struct margins *margins_for(unsigned real_bits);
