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

#define PUT_EACH(column, type, value)                                        \
    for (int lane = 0; lane < (column).lanes; lane++) {                      \
        type item = result.count[lane] ? (value) : 0;                        \
        memcpy((column).first + lane * (column).stride, &item, sizeof item); \
    }

/* Engines differ in the bits of a NaN. */
static void put_reals(struct column column, struct result result, real value)
{
    value = r_select(r_eq(value, value), value, R_NAN);
    PUT_EACH(column, float, value[lane])
}

#define PUT(name)                                                                 \
    static void put_##name(struct column column,                                  \
                           __attribute__((unused)) const struct shading *shading, \
                           struct result result)

PUT(count){PUT_EACH(column, uint64_t, result.count[lane])}

PUT(smooth)
{
    real fraction = smooth_fraction(shading, result);
    PUT_EACH(column, double, (double)result.count[lane] + fraction[lane])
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

static void write_records(const struct record_layout *layout, const struct shading *shading,
                          const struct planes *planes, size_t at, size_t width, char *records)
{
#define AS_ENTRY(name, type, bytes, channels) {put_##name, bytes},
    static const struct {
        void (*put)(struct column, const struct shading *, struct result);
        size_t bytes;
    } members[] = {EACH_MEMBER(AS_ENTRY)};

    for (size_t i = 0; i < width; i += LANES) {
        struct result result = planes_load(planes, CHANNELS_ALL, at + i);
        struct column column = {records + i * layout->bytes, layout->bytes,
                                (int)MIN(width - i, LANES)};
        for (size_t k = 0; k < layout->count; k++) {
            members[layout->members[k]].put(column, shading, result);
            column.first += members[layout->members[k]].bytes;
        }
    }
}

const struct records_kernel VARIANT(records_kernel) = {write_records};
