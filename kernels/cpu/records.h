/* kernels/cpu/records.h: samples as data: a packed record for each, as NumPy lays one out. */
#pragma once
#include "kernels/cpu/block.h"
#include "kernels/cpu/variant.h"
#include "kernels/shading.h"

/* X(name, NumPy's type, bytes, the channels that it is made from). records_f32.c has put_name(). */
#define EACH_MEMBER(X)                                                        \
    X(count, "<u8", 8, CHANNELS_LAPS)                                         \
    X(smooth, "<f8", 8, CHANNELS_LAPS | CHANNELS_Z | CHANNELS_FRACTION)       \
    X(z, "<c8", 8, CHANNELS_Z)                                                \
    X(distance, "<f4", 4, CHANNELS_Z | CHANNELS_FRACTION | CHANNELS_GRADIENT) \
    X(slope, "<f4", 4, CHANNELS_GRADIENT)

#define AS_MEMBER(name, ...) MEMBER_##name,
enum record_member { EACH_MEMBER(AS_MEMBER) MEMBER_COUNT };

struct record_layout {
    size_t count;
    enum record_member members[MEMBER_COUNT];
    size_t bytes;
    unsigned channels;
};

struct records_kernel {
    /* Writes the records of `width` elements from `at` on. It reads whole vectors, so up to
     * BLOCK_ALIGN elements more. */
    void (*write)(const struct record_layout *layout, const struct shading *shading,
                  const struct planes *planes, size_t at, size_t width, char *records);
};

DECLARE_VARIANTS(struct records_kernel, records_kernel, f32);
