/* Our own deflate blocks, as zlib reads them. */
#include <string.h>

#include <zlib.h>

#include "render/encoder/pixel_block.h"
#include "render/util.h"
#include "tests/support/random_view.h"

/* Runs of every kind and length, among colours that recur or do not. */
static void paint(uint64_t *seed, uint32_t *pixels, size_t width, size_t count)
{
    uint32_t colours = 1U << random_below(seed, 25), longest = 2U << random_below(seed, 9);
    for (size_t i = 0; i < count;) {
        const size_t sources[] = {1, width, width - 1, width + 1, 1 + random_below(seed, 12000)};
        size_t back = PICK(seed, sources);
        size_t run = random_below(seed, 16) ? random_below(seed, 3) : random_below(seed, longest);
        for (; run > 0 && back <= i && i < count; run--, i++)
            pixels[i] = pixels[i - back];
        if (i < count)
            pixels[i++] = 0xff000000 | random_below(seed, colours) * 0x10305;
    }
}

/* Returns whether a block was written. */
static bool check_block(const struct pixel_rows *rows, enum isa isa, size_t room)
{
    size_t bytes = rows->height * (1 + 3 * (size_t)rows->width);
    uint8_t *block = malloc(room + PIXEL_BLOCK_OVERRUN), *got = malloc(bytes + 1), *at = got;
    const uint32_t earlier = 0xfff0fff0;
    uint32_t adler = earlier;
    size_t size = pixel_block_write(rows, isa, block, room, &adler);
    assert_true(size <= room);
    if (size > 0) {
        z_stream stream = {
            .next_in = block, .avail_in = size, .next_out = got, .avail_out = bytes + 1};
        assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
        assert_int_equal(inflate(&stream, Z_SYNC_FLUSH), Z_OK);
        assert_int_equal(stream.total_out, bytes);
        assert_int_equal(stream.data_type, 128); /* between blocks, with no bit left over */
        inflateEnd(&stream);
        assert_int_equal(adler, adler32(earlier, got, (uInt)bytes));
        for (size_t i = 0; i < (size_t)rows->width * rows->height; i++, at += 3)
            assert_true((i % rows->width || *at++ == 0) && !memcmp(at, rows->pixels + i, 3));
    }
    assert_true(size > 0 || adler == earlier);
    free(block);
    free(got);
    return size > 0;
}

static void blocks_inflate_to_their_rows_or_are_declined(void **state)
{
    (void)state;
    if (!isa_supported(ISA_AVX2))
        skip();
    static const uint32_t widths[] = {256,  257,  1279, 1280,           2047,
                                      2048, 2049, 3841, MAX_BLOCK_WIDTH};
    enum { ROUNDS = 180 };
    uint64_t seed = 1;
    int written[2] = {0}; /* of wide pictures, and of narrow ones */
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t width = PICK(&seed, widths), height = 1 + random_below(&seed, 60000 / width);
        uint32_t *pixels = calloc((size_t)width * height, sizeof *pixels);
        paint(&seed, pixels, width, (size_t)width * height);
        struct pixel_rows rows = {pixels, width, height};
        enum isa isa = isa_best(round % 2 ? ISA_AVX2 : ISA_AVX512);
        written[width < 1280] += check_block(&rows, isa, (size_t)4 * width * height);
        assert_false(check_block(&rows, isa, 100));
        free(pixels);
    }
    assert_true(written[0] > ROUNDS / 3 && written[1] > ROUNDS / 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_inflate_to_their_rows_or_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
