#include "render/encoder/png.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>
#include <zlib.h>

#include "kernels/cpu/rgb.h"
#include "render/util.h"

enum {
    CHUNK_HEAD = 8, /* length and type */
    CHUNK_CRC = 4,
    /* Rows are deflated in groups of about this many bytes, a millisecond or a few each. */
    FAST_GROUP = 256 << 10,
    SMALL_GROUP = 16 << 10,
    GROUP_OVERHEAD = 1024,
};

const char *const compression_names[] = {"fast", "small", NULL};

struct png_band {
    struct png_band_params params;
    uint32_t row, group_rows;
    struct png_sum sum;
    uint8_t *chunk;
    size_t size, room;
    z_stream zlib;
    _Alignas(64) uint8_t isal_memory[ISAL_DEF_LVL1_DEFAULT];
    uint8_t group[];
};

static void leave_quietly(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

static bool write_head(FILE *file, uint32_t width, uint32_t height, const char *text)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_quietly, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) {
        png_destroy_write_struct(&png, &info);
        return false;
    }
    png_init_io(png, file);
    png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_text request = {
        .compression = PNG_ITXT_COMPRESSION_NONE, .key = PNG_REQUEST_KEYWORD, .text = (char *)text};
    png_set_text(png, info, &request, text ? 1 : 0);
    png_write_info(png, info);
    png_destroy_write_struct(&png, &info);
    return true;
}

enum status png_head(uint32_t width, uint32_t height, const char *text, struct chunk *out,
                     struct error *err)
{
    char *data = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&data, &size);
    if (!file)
        return fail_memory(err);
    bool written = write_head(file, width, height, text);
    if (fclose(file) != 0 || !written) {
        free(data);
        return fail_memory(err);
    }
    *out = (struct chunk){data, size};
    return STATUS_OK;
}

/* Frames the `length` bytes at chunk + CHUNK_HEAD where they lie, which png_write_chunk() would
 * copy. Returns the chunk's whole size. */
static size_t frame_chunk(uint8_t *chunk, const char type[4], size_t length)
{
    png_save_uint_32(chunk, (uint32_t)length);
    memcpy(chunk + 4, type, 4);
    png_save_uint_32(chunk + CHUNK_HEAD + length, crc32_gzip_refl(0, chunk + 4, 4 + length));
    return CHUNK_HEAD + length + CHUNK_CRC;
}

static size_t row_bytes(const struct png_band_params *params)
{
    return 1 + (size_t)params->width * 3;
}

struct png_band *png_band_create(const struct png_band_params *params)
{
    bool small = params->compression == COMPRESSION_SMALL;
    size_t row = row_bytes(params);
    uint32_t group_rows = MIN(params->height, howmany(small ? SMALL_GROUP : FAST_GROUP, row));
    struct png_band *band =
        aligned_alloc(64, roundup(sizeof *band + group_rows * row + RGB_OVERRUN, 64));
    if (!band)
        return NULL;
    memset(band, 0, offsetof(struct png_band, isal_memory));
    band->params = *params;
    band->group_rows = group_rows;
    band->room = compressBound(row * params->height) +
                 (size_t)howmany(params->height, group_rows) * GROUP_OVERHEAD;
    band->chunk = malloc(band->room + CHUNK_CRC);
    if (!band->chunk ||
        (small && deflateInit2(&band->zlib, Z_BEST_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
                               MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)) {
        png_band_free(band);
        return NULL;
    }
    band->size = CHUNK_HEAD;
    if (params->first) {
        band->chunk[band->size++] = 0x78; /* zlib's header: deflate, with a 32 KiB window */
        band->chunk[band->size++] = 0x01;
    }
    return band;
}

/* Returns the size of the next group. Rows go unfiltered: a palette's colours recur, which deflate
 * finds, and their differences recur less. */
static size_t pack_group(struct png_band *band)
{
    const struct rgb_kernel *kernel = PICK_VARIANT(rgb_kernel, f32, band->params.isa);
    size_t width = band->params.width;
    uint32_t end = MIN(band->params.height, band->row + band->group_rows);
    uint8_t *to = band->group;
    for (; band->row < end; band->row++, to += row_bytes(&band->params)) {
        to[0] = PNG_FILTER_VALUE_NONE;
        kernel->pack(to + 1, (const uint8_t *)band->params.pixels + band->row * width * 4, width);
    }
    return (size_t)(to - band->group);
}

static bool deflate_fast(struct png_band *band, size_t size)
{
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = band->isal_memory;
    stream.level_buf_size = sizeof band->isal_memory;
    stream.flush = FULL_FLUSH;
    stream.next_in = band->group;
    stream.avail_in = (uint32_t)size;
    stream.next_out = band->chunk + band->size;
    stream.avail_out = (uint32_t)(band->room - band->size);
    int result = isal_deflate_stateless(&stream);
    band->size += stream.total_out;
    return result == COMP_OK;
}

static bool deflate_small(struct png_band *band, size_t size)
{
    z_stream *stream = &band->zlib;
    stream->next_in = band->group;
    stream->avail_in = (uInt)size;
    stream->next_out = band->chunk + band->size;
    stream->avail_out = (uInt)(band->room - band->size);
    int result = deflate(stream, band->row == band->params.height ? Z_SYNC_FLUSH : Z_NO_FLUSH);
    band->size = band->room - stream->avail_out;
    return result == Z_OK && stream->avail_out > 0;
}

enum status png_band_advance(struct png_band *band, uint32_t budget_us, struct chunk *out,
                             struct png_sum *sum, struct error *err)
{
    double end = now_ms() + budget_us / 1e3;
    for (;;) {
        size_t size = pack_group(band);
        png_sum_append(&band->sum, (struct png_sum){isal_adler32(1, band->group, size), size});
        bool small = band->params.compression == COMPRESSION_SMALL;
        if (!(small ? deflate_small : deflate_fast)(band, size))
            return fail(err, STATUS_FAILED, NULL, "the PNG could not be compressed");
        if (band->row == band->params.height)
            break;
        if (now_ms() >= end)
            return STATUS_AGAIN;
    }
    size_t size = frame_chunk(band->chunk, "IDAT", band->size - CHUNK_HEAD);
    /* A copy, since shrinking in place would strand the rest of the room behind each small chunk.
     */
    void *data = malloc(size);
    if (!data)
        return fail_memory(err);
    *out = (struct chunk){memcpy(data, band->chunk, size), size};
    *sum = band->sum;
    return STATUS_OK;
}

void png_band_free(struct png_band *band)
{
    if (!band)
        return;
    deflateEnd(&band->zlib);
    free(band->chunk);
    free(band);
}

void png_sum_append(struct png_sum *sum, struct png_sum next)
{
    uint32_t before = sum->length ? sum->adler : 1;
    sum->adler = (uint32_t)adler32_combine(before, next.adler, (z_off_t)next.length);
    sum->length += next.length;
}

enum status png_tail(struct png_sum sum, struct chunk *out, struct error *err)
{
    static const uint8_t empty_last_block[] = {0x03, 0x00};
    const size_t length = sizeof empty_last_block + sizeof sum.adler;
    uint8_t *data = malloc(length + 2 * (CHUNK_HEAD + CHUNK_CRC));
    if (!data)
        return fail_memory(err);
    png_save_uint_32(mempcpy(data + CHUNK_HEAD, empty_last_block, sizeof empty_last_block),
                     sum.adler);
    size_t size = frame_chunk(data, "IDAT", length);
    size += frame_chunk(data + size, "IEND", 0);
    *out = (struct chunk){data, size};
    return STATUS_OK;
}
