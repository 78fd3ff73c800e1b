/* render/encoder/png.h: a PNG in pieces. Bands of rows are deflated apart, on any thread, and the
 * file is the head, each band's chunk in order, and the tail. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "kernels/isa.h"
#include "render/chunk.h"
#include "render/error.h"

enum compression { COMPRESSION_FAST, COMPRESSION_SMALL };
extern const char *const compression_names[]; /* ended by NULL */

/* The keyword of the iTXt chunk, never compressed, that holds the request. */
#define PNG_REQUEST_KEYWORD "fractile"

/* The checksum of a stretch of deflated rows. All zero for an empty one. */
struct png_sum {
    uint32_t adler;
    size_t length;
};

/* text is UTF-8, or NULL. */
MUST_USE enum status png_head(uint32_t width, uint32_t height, const char *text, struct chunk *out,
                              struct error *err);

struct png_band;

struct png_band_params {
    const void *pixels; /* opaque RGBA, borrowed until the band is freed */
    uint32_t width, height;
    bool first; /* of the picture */
    enum compression compression;
    enum isa isa;
};

/* NULL if memory ran out. */
struct png_band *png_band_create(const struct png_band_params *params);

/* Works for about budget_us. STATUS_AGAIN: unfinished. STATUS_OK: *out and *sum are set. */
MUST_USE enum status png_band_advance(struct png_band *band, uint32_t budget_us, struct chunk *out,
                                      struct png_sum *sum, struct error *err);

/* Freeing NULL does nothing. */
void png_band_free(struct png_band *band);

/* Extends *sum by the band that follows it. */
void png_sum_append(struct png_sum *sum, struct png_sum next);

MUST_USE enum status png_tail(struct png_sum sum, struct chunk *out, struct error *err);
