/* kernels/sampler.h: where a sample lies. Its place depends on its column and row in the uncropped
 * picture and on nothing else, so a crop or a list has the very samples of the whole. */
#ifndef __OPENCL_VERSION__
#pragma once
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

INLINE struct point sample_point(const frame_t *frame, real column, real row)
{
    struct point offset = grid_offset(frame, column, row);
#define AS_CHOICE(name, function)         \
    if (frame->sampler == SAMPLER_##name) \
        offset = function(frame, column, row);
    OTHER_SAMPLERS(AS_CHOICE)
#undef AS_CHOICE
    real x = r_fma(offset.y, r_splat(frame->re_v), r_splat(frame->re_low));
    real y = r_fma(offset.y, r_splat(frame->im_v), r_splat(frame->im_low));
    struct point point = {r_fma(offset.x, r_splat(frame->re_u), x) + frame->re,
                          r_fma(offset.x, r_splat(frame->im_u), y) + frame->im};
    return point;
}
