#include "server/pyramids/order.h"

uint32_t first_tile_id(uint32_t z)
{
    return (uint32_t)(((1ULL << 2 * z) - 1) / 3);
}

/* Each pair of bits, from the lowest, puts the square so far in a quarter of one twice as wide: top
 * left, bottom left, bottom right or top right. The first and the last are mirrored in a diagonal,
 * so that the curve's ends meet. */
struct tile_place tile_place(uint32_t id)
{
    struct tile_place at = {0};
    while (id >= first_tile_id(at.z + 1))
        at.z++;
    uint32_t along = id - first_tile_id(at.z);
    for (uint32_t side = 1; side < 1U << at.z; side *= 2, along /= 4) {
        const uint32_t quarters[4][2] = {
            {at.y, at.x},
            {at.x, side + at.y},
            {side + at.x, side + at.y},
            {2 * side - 1 - at.y, side - 1 - at.x},
        };
        at.x = quarters[along % 4][0];
        at.y = quarters[along % 4][1];
    }
    return at;
}
