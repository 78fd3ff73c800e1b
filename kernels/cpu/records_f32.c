#include "kernels/cpu/records.h"

#include <sys/param.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/measures.h"
#include "kernels/operations.h"

/* One member of a vector's worth of records. */
struct column {
    char *first;
    size_t stride;
    int lanes;
};

/* `values` is a vector, whose lanes have `size` bytes. */
INLINE void put_lanes(struct column column, const void *values, size_t size)
{
    if (column.lanes < LANES) {
        for (int lane = 0; lane < column.lanes; lane++)
            memcpy(column.first + lane * column.stride, (const char *)values + lane * size, size);
    } else if (column.stride == size) {
        memcpy(column.first, values, LANES * size);
    } else {
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            memcpy(column.first + lane * column.stride, (const char *)values + lane * size, size);
    }
}

#define PUT_EACH(column, values) put_lanes(column, &(values), sizeof(values)[0])

typedef uint64_t wide_words __attribute__((vector_size(LANES * 8)));
typedef double wide_reals __attribute__((vector_size(LANES * 8)));

/* Engines differ in the bits of a NaN. */
INLINE void put_reals(struct column column, struct result result, real value)
{
    value = r_select(is_unescaped(result), r_splat(0), r_select(r_eq(value, value), value, R_NAN));
    PUT_EACH(column, value);
}

#define PUT(name)                                                                 \
    INLINE void put_##name(struct column column,                                  \
                           __attribute__((unused)) const struct shading *shading, \
                           struct result result)

PUT(count)
{
    wide_words counts = __builtin_convertvector(result.count, wide_words) +
                        (__builtin_convertvector(w_truncate(result.laps), wide_words) << LAP_BITS);
    PUT_EACH(column, counts);
}

PUT(smooth)
{
    real fraction = r_select(is_unescaped(result), r_splat(0), smooth_fraction(shading, result));
    wide_reals smooth = __builtin_convertvector((signed_word)result.count, wide_reals) +
                        __builtin_convertvector(result.laps, wide_reals) * (double)LAP +
                        __builtin_convertvector(fraction, wide_reals);
    PUT_EACH(column, smooth);
}

PUT(z)
{
    put_reals(column, result, result.z.x);
    column.first += sizeof(float);
    put_reals(column, result, result.z.y);
}

PUT(distance)
{
    put_reals(column, result, sample_distance(result));
}

PUT(slope)
{
    put_reals(column, result, complex_arg(sample_slope(result)));
}

/* `restrict` spares loading the planes' addresses again after each store. */
static void write_records(const struct record_layout *restrict layout,
                          const struct shading *restrict shading,
                          const struct planes *restrict planes, size_t at, size_t width,
                          char *records)
{
    for (size_t k = 0; k < layout->count; k++) {
#define PUT_ROW(name, type, size, channels)                                        \
    if (layout->members[k] == MEMBER_##name) {                                     \
        for (size_t i = 0; i < width; i += LANES)                                  \
            put_##name((struct column){records + i * layout->bytes, layout->bytes, \
                                       (int)MIN(width - i, LANES)},                \
                       shading, planes_load(planes, channels, at + i));            \
        records += (size);                                                         \
    }
        EACH_MEMBER(PUT_ROW)
    }
}

const struct records_kernel VARIANT(records_kernel) = {write_records};
