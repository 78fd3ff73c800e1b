/* render/geometry.h: from a view's decimal text to the place of its samples in the plane. */
#pragma once
#include "render/decimal.h"
#include "render/view.h"

#define PLAIN_TRANSFORM "1,0,0,1"

/* Where the picture lies, to 96 bits beyond its sample spacing or more (twice that for a Julia
 * set). Sample positions follow from these as in kernels/frame.h. */
struct geometry {
    mpfr_t re, im;
    mpfr_t re_u, re_v, im_u, im_v; /* 128 bits */
    /* Both have 128 bits. Under a transform they are measured where it shrinks the picture most,
     * and the other way they are `stretch` times as long. */
    mpfr_t span;    /* span or span_y, whichever was given */
    mpfr_t spacing; /* between samples */
    double stretch;
    mpfr_t julia_re, julia_im; /* 0 unless it is a Julia set */

    /* log2 of the largest coordinate in the picture, rounded down. For a tile it is that of tile
     * 0/0/0, so that a whole zoom level has one precision. */
    long reach_log2;

    /* For a tile: its place, and the centre and span of tile 0/0/0. */
    bool tile;
    uint32_t tile_z;
    mpz_t tile_x, tile_y;
    mpfr_t root_re, root_im, root_span;
    char *tile_re, *tile_im, *tile_span; /* its own square, as decimal text */
};

/* The view has passed view_check(), and has re, im, a span and a transform. The caller clears the
 * geometry whether this fails or not. */
MUST_USE enum status geometry_init(struct geometry *geometry, const struct view *view,
                                   struct error *err);
void geometry_clear(struct geometry *geometry);

/* The halvings that coordinates must resolve for a spacing of about 2^exponent. It rises in steps,
 * so that views of much the same depth round one centre alike, and can share its orbit. */
long geometry_depth(long exponent);

/* Turns x + iy anticlockwise. Right angles are exact. */
void geometry_turn(mpfr_t x, mpfr_t y, double degrees);

/* Turns a step across and down the picture into the step in the plane, by the flip, the transform
 * and the rotation of a view that geometry_init() has accepted. */
void geometry_orient(mpfr_t across, mpfr_t down, const struct view *view);
