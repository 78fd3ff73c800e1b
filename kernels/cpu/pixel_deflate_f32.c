/* Whether a pixel begins a run cannot be predicted, so no stage branches on it. A row goes through
 * the stages in segments that fit the first cache. A token is one run, or one other pixel. */
#include "kernels/cpu/pixel_deflate.h"

#include <sys/param.h>

#include "kernels/cpu/pick.h"

#if defined(KERNEL_AVX2) || defined(KERNEL_AVX512)
#define QUICK_SHIFTS __attribute__((target("bmi,bmi2,lzcnt")))
#else
#define QUICK_SHIFTS
#endif

enum {
    WINDOW = 32768, /* bytes, the furthest that a match may look back */
    STRETCH = 64,   /* pixels whose comparisons fill a word */
    SEGMENT = 1024,
    ROOM = SEGMENT + 2 * LANES,
    COLUMN_BITS = 12,
    HASH_BITS = 12,
    POSITION_BITS = 20,
};
_Static_assert(1 + 3 * (MAX_BLOCK_WIDTH + 1) <= WINDOW, "the row above must be in reach");
_Static_assert(WINDOW + MAX_BLOCK_BYTES + WINDOW < 1 << POSITION_BITS, "positions must not wrap");

/* What a run copies. */
enum source { FROM_LEFT, FROM_ABOVE, FROM_ABOVE_RIGHT, FROM_ABOVE_LEFT, SOURCE_COUNT };

#define EACH_SOURCE(s) _Pragma("GCC unroll 4") for (int s = 0; s < SOURCE_COUNT; s++)

struct segment {
    const uint32_t *pixels, *above; /* `above` is NULL in the first row */
    uint32_t column, width, row_width;
};

struct tokens {
    uint32_t count;
    /* A run's distance in bytes, or 0, above its column in the segment. One more marks the end. */
    uint32_t starts[ROOM];
    uint32_t colours[ROOM];
    /* Bytes since a token last began with that colour; past WINDOW if that is unknown. */
    uint32_t ages[ROOM];
};

INLINE word load_words(const uint32_t *from)
{
    return r_bits(r_load((const scalar *)from));
}

INLINE void store_words(uint32_t *to, word words)
{
    memcpy(to, &words, sizeof words);
}

/* Bit i says whether a[i] equals b[i], for i from `first` to `end`. */
INLINE uint64_t equal_bits(const uint32_t *a, const uint32_t *b, uint32_t first, uint32_t end)
{
    uint64_t bits = 0;
    if (first == 0 && end == STRETCH) {
        for (int i = 0; i < STRETCH; i += LANES)
            bits |= (uint64_t)m_bits(w_eq(load_words(a + i), load_words(b + i))) << i;
        return bits;
    }
    for (; first + LANES <= end; first += LANES)
        bits |= (uint64_t)m_bits(w_eq(load_words(a + first), load_words(b + first))) << first;
    for (; first < end; first++)
        bits |= (uint64_t)(a[first] == b[first]) << first;
    return bits;
}

/* The ones of `equal` from each seed to the end of its run, found by an addition's carry. */
INLINE uint64_t extend(uint64_t seeds, uint64_t equal)
{
    return (((equal + seeds) ^ equal) | seeds) & equal;
}

/* The runs of one stretch, and what it needs of the stretch before. */
struct runs {
    uint64_t of[SOURCE_COUNT]; /* each pixel is in one at most */
    uint64_t starts;           /* of tokens */
    int last_start;            /* from the stretch's first pixel */
};

/* Each source in turn takes the pixels that no earlier one could, and keeps going as long as it
 * can. That is nearly as good as always taking the longest run. */
INLINE void find_runs(struct runs *runs, const struct segment *segment, uint32_t x, uint32_t count)
{
    const uint32_t *pixels = segment->pixels + x;
    uint32_t first = segment->column + x == 0;
    uint32_t end = count - (segment->column + x + count == segment->row_width);
    uint64_t equal[SOURCE_COUNT] = {equal_bits(pixels, pixels - 1, first, count)};
    if (segment->above) {
        const uint32_t *above = segment->above + x;
        equal[FROM_ABOVE] = equal_bits(pixels, above, 0, count);
        equal[FROM_ABOVE_RIGHT] = equal_bits(pixels, above + 1, 0, end);
        equal[FROM_ABOVE_LEFT] = equal_bits(pixels, above - 1, first, count);
    }

    uint64_t of[SOURCE_COUNT], taken = 0, continued = 0;
    EACH_SOURCE (source) {
        of[source] =
            extend((~taken | runs->of[source] >> (STRETCH - 1)) & equal[source], equal[source]);
        taken |= of[source];
    }
    uint64_t later = 0;
    EACH_SOURCE (from_last) {
        int source = SOURCE_COUNT - 1 - from_last;
        uint64_t own = of[source] & ~later;
        continued |= own & (own << 1 | runs->of[source] >> (STRETCH - 1));
        later |= own;
        runs->of[source] = own;
    }

    uint64_t starts = ~continued;
    int overlong = runs->last_start + MAX_RUN;
    if (overlong < STRETCH && starts << (STRETCH - 1 - overlong) == 0)
        starts |= 1ULL << overlong;
    runs->last_start =
        (starts ? STRETCH - 1 - __builtin_clzll(starts) : runs->last_start) - STRETCH;
    runs->starts = starts & UINT64_MAX >> (STRETCH - count);
}

INLINE void find_tokens(const struct segment *segment, struct tokens *tokens)
{
    const uint32_t row = 1 + 3 * segment->row_width;
    const uint32_t distances[SOURCE_COUNT] = {3, row, row - 3, row + 3};
    const word lanes = w_truncate(r_iota()), lane_bits = w_splat(1) << lanes;
    struct runs runs = {0};
    uint32_t found = 0;
    for (uint32_t x = 0; x < segment->width; x += STRETCH) {
        uint32_t count = segment->width - x < STRETCH ? segment->width - x : STRETCH;
        find_runs(&runs, segment, x, count);
        uint32_t padded[STRETCH];
        const uint32_t *pixels = segment->pixels + x;
        if (count < STRETCH)
            pixels = memcpy(memset(padded, 0, sizeof padded), pixels, count * sizeof *pixels);
#pragma GCC unroll 8
        for (uint32_t i = 0; i < STRETCH; i += LANES) {
            word starts = w_splat(0), bits = lane_bits << i % 32;
            EACH_SOURCE (source) {
                mask in_run = w_eq(bits & (uint32_t)(runs.of[source] >> i / 32 * 32), bits);
                starts = w_select(in_run, w_splat(distances[source] << COLUMN_BITS), starts);
            }
            starts += lanes + x + i;
            __builtin_prefetch(segment->pixels + x + i + SEGMENT);
            unsigned chosen = runs.starts >> i & ALL_LANES;
            r_pack((scalar *)tokens->starts + found, r_from_bits(starts), chosen);
            r_pack((scalar *)tokens->colours + found, r_from_bits(load_words(pixels + i)), chosen);
            found += (uint32_t)__builtin_popcount(chosen);
        }
    }
    /* The lanes past the end become runs of no pixels. */
    store_words(tokens->starts + found, w_splat(3 << COLUMN_BITS | segment->width));
    store_words(tokens->colours + found, w_splat(0));
    tokens->count = found;
}

/* An odd factor permutes the colours. So a slot, and the rest of the product in the top of its
 * entry, name one colour exactly; and an entry of another colour seems far away. */
INLINE void find_ages(struct tokens *tokens, uint32_t position, uint32_t *recent)
{
    uint32_t slots[ROOM];
    for (uint32_t i = 0; i < tokens->count; i += LANES) {
        word hash = load_words(tokens->colours + i) * 0x9e3779U << 8;
        word column = load_words(tokens->starts + i) % (1 << COLUMN_BITS);
        store_words(slots + i, hash >> (32 - HASH_BITS));
        store_words(tokens->ages + i, hash << HASH_BITS | (position + 3 * column));
    }
#pragma GCC unroll 4
    for (size_t i = 0, count = tokens->count; i < count; i++) {
        uint32_t now = tokens->ages[i], *slot = &recent[slots[i]];
        tokens->ages[i] = now - *slot;
        *slot = now;
    }
}

/* Tokens as matches. Where `found` does not hold, the pixel is literal. */
struct matches {
    mask found;
    word run, distance_symbol, extra, extra_length;
};

INLINE struct matches matches_at(const struct tokens *tokens, uint32_t i)
{
    word start = load_words(tokens->starts + i), distance = start >> COLUMN_BITS;
    word beyond = w_select(w_eq(distance, w_splat(0)), load_words(tokens->ages + i), distance) - 1;
    mask found = w_eq(beyond / WINDOW, w_splat(0));
    /* The symbol is the exponent and the first digit of the distance less one, as a float. */
    word symbol = w_select(found, (r_bits(r_from_int(beyond)) >> 22) - 2 * 127, w_splat(2));
    return (struct matches){
        .found = found,
        .run = (load_words(tokens->starts + i + 1) - start) % (1 << COLUMN_BITS),
        .distance_symbol = symbol,
        .extra = beyond & ((w_splat(1) << (symbol / 2 - 1)) - 1),
        .extra_length = symbol / 2 - 1,
    };
}

INLINE void count_tokens(const struct tokens *tokens, uint32_t *counts)
{
    for (uint32_t i = 0; i < tokens->count; i += LANES) {
        struct matches matches = matches_at(tokens, i);
        for (uint32_t lane = 0; lane < LANES && i + lane < tokens->count; lane++) {
            if (m_bits(matches.found) >> lane & 1) {
                counts[RUNS_AT + matches.run[lane]]++;
                counts[DISTANCES_AT + matches.distance_symbol[lane]]++;
            } else {
                for (int shift = 0; shift < 24; shift += 8)
                    counts[tokens->colours[i + lane] >> shift & 255]++;
            }
        }
    }
}

/* Of a table with at least 32 entries. Where gathers are slow, they take a quarter of our time. */
INLINE word look_up(const uint32_t *table, word index)
{
#ifdef HAS_PICK
    word low = w_pick(load_words(table), load_words(table + LANES), index % (2 * LANES));
    if (!m_any(w_lt(w_splat(2 * LANES - 1), index)))
        return low;
    if (4 * LANES <= 32 && !m_any(w_lt(w_splat(4 * LANES - 1), index)))
        return w_select(w_lt(index, w_splat(2 * LANES)), low,
                        w_pick(load_words(table + 2 * LANES), load_words(table + 3 * LANES),
                               index % (2 * LANES)));
#endif
    return w_lookup(table, index);
}

INLINE void store_pairs(uint64_t *to, word low, word high)
{
    typedef uint64_t pairs __attribute__((vector_size(LANES * 8)));
    pairs both = __builtin_convertvector(high, pairs) << 32 | __builtin_convertvector(low, pairs);
    memcpy(to, &both, sizeof both);
}

INLINE void write_tokens(const struct tokens *tokens, const uint32_t *codes,
                         struct bit_writer *writer)
{
    enum { BITS = (1 << CODE_LENGTH_SHIFT) - 1 };
    uint64_t bits[ROOM];
    uint32_t lengths[ROOM], literals[ROOM], literal_count = 0;
    for (uint32_t i = 0; i < tokens->count; i += LANES) {
        struct matches matches = matches_at(tokens, i);
        word run = look_up(codes + RUNS_AT, matches.run), run_length = run >> CODE_LENGTH_SHIFT;
        word code = look_up(codes + DISTANCES_AT, matches.distance_symbol);
        word distance = (code & BITS) | matches.extra << (code >> CODE_LENGTH_SHIFT);
        store_pairs(bits + i, (run & BITS) | distance << run_length,
                    distance >> 1 >> (31 - run_length));
        store_words(lengths + i, run_length + (code >> CODE_LENGTH_SHIFT) + matches.extra_length);
        unsigned literal = m_bits(m_not(matches.found)) & ALL_LANES;
        r_pack((scalar *)literals + literal_count, r_from_bits(w_truncate(r_iota()) + i), literal);
        literal_count += (uint32_t)__builtin_popcount(literal);
    }
    for (const uint32_t *i = literals; i < literals + literal_count; i++) {
        uint64_t pixel = 0, length = 0;
        for (int shift = 0; shift < 24; shift += 8) {
            uint32_t code = codes[tokens->colours[*i] >> shift & 255];
            pixel |= (uint64_t)(code & BITS) << length;
            length += code >> CODE_LENGTH_SHIFT;
        }
        bits[*i] = pixel;
        lengths[*i] = (uint32_t)length;
    }
    bits[tokens->count] = lengths[tokens->count] = 0;
    struct bit_writer own = *writer; /* which no byte that it writes can alias */
#pragma GCC unroll 2
    for (size_t i = 0, count = tokens->count; i < count; i += 2) {
        uint64_t both = (uint64_t)lengths[i] + lengths[i + 1];
        if (__builtin_expect(both <= MAX_PUT_BITS, true)) {
            put_bits(&own, bits[i] | bits[i + 1] << lengths[i], both);
        } else {
            put_bits(&own, bits[i], lengths[i]);
            put_bits(&own, bits[i + 1], lengths[i + 1]);
        }
    }
    *writer = own;
}

/* `position` is that of the row's first pixel, in bytes of the stream. */
INLINE void tokenise(const struct pixel_rows *rows, uint32_t x, uint32_t y, uint32_t position,
                     uint32_t *recent, struct tokens *tokens)
{
    uint32_t width = rows->width;
    const uint32_t *pixels = rows->pixels + (size_t)y * width + x;
    struct segment segment = {
        .pixels = pixels,
        .above = y > 0 ? pixels - width : NULL,
        .column = x,
        .width = width - x < SEGMENT ? width - x : SEGMENT,
        .row_width = width,
    };
    find_tokens(&segment, tokens);
    find_ages(tokens, position + 3 * x, recent);
}

enum { FIRST_POSITION = WINDOW + 1 }; /* so that an empty slot is out of reach */

QUICK_SHIFTS static void count_rows(const struct pixel_rows *rows, uint32_t pitch,
                                    uint32_t counts[TABLE_SIZE])
{
    uint32_t recent[1 << HASH_BITS] = {0}, position = FIRST_POSITION;
    struct tokens tokens;
    for (uint32_t y = pitch / 2; y < rows->height; y += pitch, position += 1 + 3 * rows->width) {
        counts[0]++;
        for (uint32_t x = 0; x < rows->width; x += SEGMENT) {
            tokenise(rows, x, y, position, recent, &tokens);
            count_tokens(&tokens, counts);
        }
    }
}

QUICK_SHIFTS static bool write_rows(const struct pixel_rows *rows, const uint32_t codes[TABLE_SIZE],
                                    struct bit_writer *writer, const uint8_t *end)
{
    uint32_t recent[1 << HASH_BITS] = {0}, position = FIRST_POSITION;
    struct tokens tokens;
    for (uint32_t y = 0; y < rows->height && writer->at <= end;
         y++, position += 1 + 3 * rows->width) {
        put_code(writer, codes[0]); /* no filter */
        for (uint32_t x = 0; x < rows->width; x += SEGMENT) {
            tokenise(rows, x, y, position, recent, &tokens);
            write_tokens(&tokens, codes, writer);
        }
    }
    return writer->at <= end;
}

/* Adler-32 is 1 plus the sum of the bytes, below the sum of those sums. */
struct sums {
    uint64_t bytes, sums;
};

INLINE void add_pixels(struct sums *total, const uint32_t *pixels, uint32_t count)
{
    word bytes = {0}, sums = {0}, greens = {0}, blues = {0};
    uint32_t whole = count - count % LANES;
    for (uint32_t i = 0; i < whole; i += LANES) {
        word pixel = load_words(pixels + i), green = pixel >> 8 & 255, blue = pixel >> 16 & 255;
        greens += green;
        blues += blue;
        bytes += (pixel & 255) + green + blue;
        sums += bytes;
    }
    /* Each byte was counted as if it were the first of its vector. */
    sums = sums * (3 * LANES) - bytes * 3 * w_truncate(r_iota()) - greens - 2 * blues;
    total->sums += total->bytes * 3 * whole;
    for (int lane = 0; lane < LANES; lane++) {
        total->bytes += bytes[lane];
        total->sums += sums[lane];
    }
    for (uint32_t i = 3 * whole; i < 3 * count; i++)
        total->sums += total->bytes += pixels[i / 3] >> i % 3 * 8 & 255;
}
_Static_assert(255ULL * 9 * SEGMENT * (SEGMENT + 1) / 2 <= UINT32_MAX, "a lane's sums must fit");

static uint32_t adler_of_rows(uint32_t adler, const struct pixel_rows *rows)
{
    enum { MODULUS = 65521 };
    struct sums total = {adler & 0xffff, adler >> 16};
    for (size_t y = 0; y < rows->height; y++) {
        total.sums += total.bytes; /* the filter's 0 */
        for (uint32_t x = 0; x < rows->width; x += SEGMENT)
            add_pixels(&total, rows->pixels + y * rows->width + x, MIN(rows->width - x, SEGMENT));
    }
    return (uint32_t)(total.sums % MODULUS << 16 | total.bytes % MODULUS);
}

const struct pixel_deflate_kernel VARIANT(pixel_deflate_kernel) = {count_rows, write_rows,
                                                                   adler_of_rows};
