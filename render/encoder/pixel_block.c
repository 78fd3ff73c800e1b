#include "render/encoder/pixel_block.h"

#include <assert.h>
#include <stdlib.h>

#include "render/util.h"

enum {
    END_OF_BLOCK = 256,
    SYMBOLS = 286,       /* literals, the end, and lengths */
    LENGTH_SYMBOLS = 19, /* of the code in which the header gives the others' lengths */
    HEADER_BYTES = 256,
    SAMPLE_PITCH = 16,
    MIN_WIDTH = 256,
    /* In a narrower picture whole gradients recur, which ISA-L finds and we do not, unless the
     * picture is so noisy that many of its pixels are literals. */
    WIDE = 1280,
    MAX_PIXELS_PER_LITERAL = 8,
    MAX_MEAN_RUN = 20, /* ISA-L passes over long runs more quickly */
};
_Static_assert(HEADER_BYTES + (1 + 3 * MAX_BLOCK_WIDTH) * MAX_CODE_BITS / 8 <= PIXEL_BLOCK_OVERRUN,
               "the room is checked after each row");

/* ---- Huffman codes ---- */

struct code {
    uint32_t bits, length;
};

/* Symbols are sorted as their weights above their numbers. */
enum { SYMBOL_BITS = 9 };

static int by_weight(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Builds the tree from two queues: the sorted leaves, and the inner nodes in the order of their
 * making. Every symbol weighs at least `least`. Returns the longest code's length. */
static uint32_t find_lengths(const uint32_t *sorted, size_t count, uint32_t least,
                             struct code *codes)
{
    assert(count >= 2 && count <= SYMBOLS);
    uint32_t weights[2 * SYMBOLS], parents[2 * SYMBOLS], depths[2 * SYMBOLS];
    for (size_t i = 0; i < count; i++)
        weights[i] = MAX(sorted[i] >> SYMBOL_BITS, least);
    size_t leaf = 0, inner = count, root = 2 * count - 2;
    for (size_t node = count; node <= root; node++) {
        weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            bool is_leaf = leaf < count && (inner == node || weights[leaf] <= weights[inner]);
            size_t child = is_leaf ? leaf++ : inner++;
            weights[node] += weights[child];
            parents[child] = (uint32_t)node;
        }
    }
    depths[root] = 0;
    for (size_t node = root; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    for (size_t i = 0; i < count; i++)
        codes[sorted[i] % (1 << SYMBOL_BITS)].length = depths[i];
    return depths[0];
}

static uint32_t reversed(uint32_t bits, uint32_t length)
{
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
    return __builtin_bswap16((uint16_t)bits) >> (16 - length);
}

/* Every symbol gets a code, since the sample may have missed it. */
static void make_codes(const uint32_t *counts, size_t count, struct code *codes)
{
    uint32_t sorted[SYMBOLS];
    size_t missed = 0, seen = count;
    for (size_t i = 0; i < count; i++)
        sorted[counts[i] ? --seen : missed++] = (2 * counts[i] + 1) << SYMBOL_BITS | (uint32_t)i;
    qsort(sorted + seen, count - seen, sizeof *sorted, by_weight);
    for (uint32_t least = 1; find_lengths(sorted, count, least, codes) > MAX_CODE_BITS;)
        least *= 2;

    /* Canonical: shorter codes first, and those of one length in the order of their symbols. */
    uint32_t next[MAX_CODE_BITS + 2] = {0};
    for (size_t i = 0; i < count; i++)
        next[codes[i].length + 1]++;
    for (int length = 1; length <= MAX_CODE_BITS; length++)
        next[length] = (next[length] + next[length - 1]) << 1;
    for (size_t i = 0; i < count; i++)
        codes[i].bits = reversed(next[codes[i].length]++, codes[i].length);
}

/* ---- The block ---- */

struct length_symbol {
    uint32_t symbol;
    struct code extra;
};

static struct length_symbol symbol_for_run(uint32_t pixels)
{
    if (pixels == MAX_RUN)
        return (struct length_symbol){.symbol = SYMBOLS - 1};
    uint32_t beyond = 3 * pixels - 3, extra = beyond < 8 ? 0 : 29 - (uint32_t)__builtin_clz(beyond);
    return (struct length_symbol){END_OF_BLOCK + 1 + 4 * extra + (beyond >> extra),
                                  {beyond % (1U << extra), extra}};
}

/* The header gives each code's length in four bits. */
static void put_header(struct bit_writer *writer, const struct code *symbols,
                       const struct code *distances)
{
    enum { DYNAMIC_CODES = 2 };
    put_bits(writer, DYNAMIC_CODES << 1, 3);
    put_bits(writer, SYMBOLS - 257, 5);
    put_bits(writer, DISTANCE_SYMBOLS - 1, 5);
    put_bits(writer, LENGTH_SYMBOLS - 4, 4);
    for (int i = 0; i < LENGTH_SYMBOLS; i++)
        put_bits(writer, i < 3 ? 0 : 4, 3); /* the first three stand for repeats */
    for (int i = 0; i < SYMBOLS + DISTANCE_SYMBOLS; i++)
        put_bits(writer, reversed((i < SYMBOLS ? symbols[i] : distances[i - SYMBOLS]).length, 4),
                 4);
}

static uint32_t table_entry(struct code code, struct code extra)
{
    return (code.length + extra.length) << CODE_LENGTH_SHIFT | extra.bits << code.length |
           code.bits;
}

/* Writes the header, fills the table, and returns the code that ends the block. */
static struct code fit_codes(const uint32_t *sample, uint32_t *table, struct bit_writer *writer)
{
    uint32_t counts[SYMBOLS] = {0};
    memcpy(counts, sample, END_OF_BLOCK * sizeof *counts);
    for (uint32_t run = 1; run <= MAX_RUN; run++)
        counts[symbol_for_run(run).symbol] += sample[RUNS_AT + run];
    struct code symbols[SYMBOLS], distances[DISTANCE_SYMBOLS], none = {0};
    make_codes(counts, SYMBOLS, symbols);
    make_codes(sample + DISTANCES_AT, DISTANCE_SYMBOLS, distances);
    put_header(writer, symbols, distances);

    for (int i = 0; i < END_OF_BLOCK; i++)
        table[i] = table_entry(symbols[i], none);
    for (uint32_t run = 1; run <= MAX_RUN; run++) {
        struct length_symbol length = symbol_for_run(run);
        table[RUNS_AT + run] = table_entry(symbols[length.symbol], length.extra);
    }
    for (int i = 0; i < DISTANCE_SYMBOLS; i++)
        table[DISTANCES_AT + i] = table_entry(distances[i], none);
    return symbols[END_OF_BLOCK];
}

static bool is_detailed(const uint32_t *sample, uint32_t width)
{
    uint64_t literals = 0, runs = 0, pixels = 0;
    for (int i = 0; i < RUNS_AT; i++)
        literals += sample[i];
    for (uint64_t run = 1; run <= MAX_RUN; run++) {
        runs += sample[RUNS_AT + run];
        pixels += run * sample[RUNS_AT + run];
    }
    literals /= 3;
    pixels += literals;
    return width < WIDE ? literals * MAX_PIXELS_PER_LITERAL >= pixels
                        : (runs + literals) * MAX_MEAN_RUN >= pixels;
}

size_t pixel_block_write(const struct pixel_rows *rows, enum isa isa, uint8_t *out, size_t room,
                         uint32_t *adler)
{
    /* With narrower vectors it has not been measured. */
    if (isa < ISA_AVX2 || rows->width < MIN_WIDTH || rows->width > MAX_BLOCK_WIDTH ||
        rows->height * (1 + 3 * (size_t)rows->width) > MAX_BLOCK_BYTES)
        return 0;
    const struct pixel_deflate_kernel *kernel = PICK_VARIANT(pixel_deflate_kernel, f32, isa);
    uint32_t sample[TABLE_SIZE] = {0}, table[TABLE_SIZE] = {0};
    kernel->count(rows, MIN(SAMPLE_PITCH, rows->height), sample);
    if (!is_detailed(sample, rows->width))
        return 0;
    struct bit_writer writer = {.at = out};
    struct code end = fit_codes(sample, table, &writer);
    if (!kernel->write(rows, table, &writer, out + room))
        return 0;

    /* An empty stored block does the padding. */
    put_bits(&writer, end.bits, end.length + 3);
    put_bits(&writer, 0, -writer.count % 8);
    put_bits(&writer, 0xffff0000, 32);
    size_t size = (size_t)(writer.at - out);
    if (size > room)
        return 0;
    *adler = kernel->adler(*adler, rows);
    return size;
}
