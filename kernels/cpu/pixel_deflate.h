/* kernels/cpu/pixel_deflate.h: deflate's symbols (RFC 1951) for the unfiltered RGB rows of a PNG,
 * found a pixel at a time rather than a byte. A run of pixels copies those to its left, or one of
 * the three above. Any other pixel copies the last one of its colour, or else is literal. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "kernels/cpu/variant.h"

enum {
    MAX_RUN = 86, /* pixels in deflate's longest match */
    DISTANCE_SYMBOLS = 30,
    MAX_CODE_BITS = 14,
    MAX_PUT_BITS = 56,
    MAX_BLOCK_WIDTH = 10920,     /* pixels: the row above must be within deflate's window */
    MAX_BLOCK_BYTES = 900 << 10, /* of rows, as the PNG has them */

    /* The places in a table of symbols, which begins with the literals. */
    RUNS_AT = 256, /* by their pixels */
    DISTANCES_AT = RUNS_AT + MAX_RUN + 1,
    TABLE_SIZE = DISTANCES_AT + 32,

    CODE_LENGTH_SHIFT = 24, /* a code is its length above its bits, the first of them lowest */
};

struct pixel_rows {
    const uint32_t *pixels; /* RGBA, with no gaps */
    uint32_t width, height;
};

struct bit_writer {
    uint8_t *at;
    uint64_t bits; /* for the byte at `at` */
    uint64_t count;
};

/* At most MAX_PUT_BITS. It overwrites 8 bytes. */
static inline void put_bits(struct bit_writer *writer, uint64_t bits, uint64_t length)
{
    writer->bits |= bits << writer->count;
    writer->count += length;
    memcpy(writer->at, &writer->bits, sizeof writer->bits);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

static inline void put_code(struct bit_writer *writer, uint32_t code)
{
    put_bits(writer, code % (1 << CODE_LENGTH_SHIFT), code >> CODE_LENGTH_SHIFT);
}

struct pixel_deflate_kernel {
    /* Adds the symbols of one row in every `pitch`. */
    void (*count)(const struct pixel_rows *rows, uint32_t pitch, uint32_t counts[TABLE_SIZE]);
    /* A run's code includes its extra bits. Gives up, and returns false, after a row that passes
     * `end`. */
    bool (*write)(const struct pixel_rows *rows, const uint32_t codes[TABLE_SIZE],
                  struct bit_writer *writer, const uint8_t *end);
    /* Continues an Adler-32 checksum (RFC 1950) over the rows as the PNG has them. */
    uint32_t (*adler)(uint32_t adler, const struct pixel_rows *rows);
};

DECLARE_VARIANTS(struct pixel_deflate_kernel, pixel_deflate_kernel, f32);
