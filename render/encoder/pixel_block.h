/* render/encoder/pixel_block.h: a PNG's unfiltered RGB rows as one deflate block (RFC 1951), whose
 * Huffman codes are fitted to a sample of the rows, so that the rest are read only once. On large,
 * detailed pictures it is faster than ISA-L, and its output smaller. */
#pragma once
#include "kernels/cpu/pixel_deflate.h"

/* How far past its room the output may be overwritten. */
enum { PIXEL_BLOCK_OVERRUN = 64 << 10 };

/* Writes a block that refers to nothing before it and is not the last, and pads it to a whole byte.
 * Returns its size and adds the rows to *adler, or returns 0 if they are better left to ISA-L. */
size_t pixel_block_write(const struct pixel_rows *rows, enum isa isa, uint8_t *out, size_t room,
                         uint32_t *adler);
