/* kernels/sampler.h: where a sample lies. Its place depends on its column and row in the uncropped
 * picture and on nothing else, so a crop or a list has the very samples of the whole. */
#ifndef __OPENCL_VERSION__
#pragma once
#include "kernels/estimates.h"
#include "kernels/step.h"
#endif

/* A sampler gives (u, v) as kernels/frame.h defines them. column and row are below 2^23, and
 * whole, so on the grid u and v are exact in either precision. A list may also have eighths. */
INLINE struct point grid_offset(const frame_t *frame, real column, real row)
{
    struct point offset = {column + column + (scalar)(1 - frame->columns),
                           (scalar)(frame->rows - 1) - (row + row)};
    return offset;
}

/* Each round of multiplying and folding spreads every bit over the others. */
INLINE word hash_of(word column, word row)
{
    word hash = (column * 0x9e3779b1U + row * 0x85ebca77U + 1U) & 0xffffffffU;
    hash = (hash ^ hash >> 16) * 0xc2b2ae3dU & 0xffffffffU;
    hash = (hash ^ hash >> 15) * 0x27d4eb2fU & 0xffffffffU;
    return hash ^ hash >> 16;
}

/* Moves the sample to one of 256 by 256 places in its cell. */
SELDOM struct point jittered_offset(const frame_t *frame, real column, real row)
{
    word hash =
        hash_of(w_truncate(column * (scalar)LIST_UNITS), w_truncate(row * (scalar)LIST_UNITS));
    struct point offset =
        grid_offset(frame, r_floor(column + (scalar)0.5F), r_floor(row + (scalar)0.5F));
    offset.x += (r_from_int(hash & 255) - (scalar)127.5F) * (scalar)0x1p-7F;
    offset.y += (r_from_int(hash >> 24) - (scalar)127.5F) * (scalar)0x1p-7F;
    return offset;
}

/* How large a pixel is in this row, beside the frame's own. A method knows only the frame's, so the
 * gradient that it gives is multiplied by this. */
INLINE real sample_scale(const frame_t *frame, real row)
{
    if (frame->sampler != SAMPLER_EXPONENTIAL)
        return r_splat(1);
    return half_to_the(
        r_fma(row, r_splat(frame->halvings_per_row), r_splat(frame->first_halvings)));
}

/* Columns go round the centre, anticlockwise from the left, and rows are circles whose radii fall
 * by a constant ratio. The angle's quarter is small enough for a short series. */
SELDOM struct point exponential_offset(const frame_t *frame, real column, real row)
{
    real turns = r_fma(column + (scalar)0.5F, r_splat(frame->turns_per_column), r_splat(-0.5F));
    real angle = turns * (scalar)1.57079633F, square = angle * angle;
    struct point unit = {r_splat(2.4801587e-5F), r_splat(2.7557319e-6F)};
    unit.x = r_fma(r_fma(unit.x, square, r_splat(-1.3888889e-3F)), square, r_splat(4.1666667e-2F));
    unit.y = r_fma(r_fma(unit.y, square, r_splat(-1.9841270e-4F)), square, r_splat(8.3333333e-3F));
    unit.x = r_fma(r_fma(unit.x, square, r_splat(-0.5F)), square, r_splat(1));
    unit.y = r_fma(r_fma(unit.y, square, r_splat(-0.16666667F)), square, r_splat(1)) * angle;
    struct point zero = {r_splat(0), r_splat(0)};
    unit = formula_step(FOLD_NONE, formula_step(FOLD_NONE, unit, zero), zero);
    real radius = sample_scale(frame, row) * frame->radius;
    struct point offset = {unit.x * radius, unit.y * radius};
    return offset;
}

INLINE struct point point_at_offset(const frame_t *frame, struct point offset)
{
    real x = r_fma(offset.y, r_splat(frame->re_v), r_splat(frame->re_low));
    real y = r_fma(offset.y, r_splat(frame->im_v), r_splat(frame->im_low));
    struct point point = {r_fma(offset.x, r_splat(frame->re_u), x) + frame->re,
                          r_fma(offset.x, r_splat(frame->im_u), y) + frame->im};
    return point;
}

INLINE struct point sample_point(const frame_t *frame, real column, real row)
{
    struct point offset = grid_offset(frame, column, row);
#define AS_CHOICE(name, function)         \
    if (frame->sampler == SAMPLER_##name) \
        offset = function(frame, column, row);
    OTHER_SAMPLERS(AS_CHOICE)
#undef AS_CHOICE
    return point_at_offset(frame, offset);
}
