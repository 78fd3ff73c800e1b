/* server/pyramids/order.h: the numbers that PMTiles gives tiles: zoom by zoom from 0/0/0, and
 * within a zoom along a Hilbert curve, so that tiles with close numbers are neighbours. */
#pragma once
#include <stdint.h>

enum { PYRAMID_MAX_ZOOM = 15 }; /* its tiles' numbers still fit in 32 bits */

struct tile_place {
    uint32_t z, x, y;
};

uint32_t first_tile_id(uint32_t z);
struct tile_place tile_place(uint32_t id);
