/* Strips are deflated apart, each into an IDAT chunk of its own, and together they make one zlib
 * stream. Only its checksum needs them in order. */
#include "render/encoder/png.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>
#include <zlib.h>

#include "kernels/cpu/rgb.h"
#include "render/encoder/encoder.h"
#include "render/encoder/pixel_block.h"
#include "render/memstream.h"
#include "render/util.h"

enum {
    CHUNK_HEAD = 8, /* length and type */
    CHUNK_CRC = 4,
    /* Rows are deflated in groups of about this many bytes, a millisecond or a few each. */
    FAST_GROUP = 512 << 10,
    SMALL_GROUP = 16 << 10,
    GROUP_OVERHEAD = 1024,
    HEAD_OVERHEAD = 256, /* all that precedes the first IDAT, but the text's copies */
    TAIL_BYTES = 6 + 2 * (CHUNK_HEAD + CHUNK_CRC),
};

struct png {
    struct encoder_params params;
    struct chunk head;
};

/* A strip's working memory, until it is compressed. */
struct deflater {
    uint32_t row;
    uint8_t *chunk;
    size_t size, room;
    z_stream zlib;
    _Alignas(64) uint8_t isal_memory[ISAL_DEF_LVL1_DEFAULT];
    uint8_t group[];
};

struct png_strip {
    struct deflater *deflater;
    uint32_t adler;
};

static void leave_quietly(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

static bool write_head(FILE *file, const struct encoder_params *params)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_quietly, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info || setjmp(png_jmpbuf(png))) {
        png_destroy_write_struct(&png, &info);
        return false;
    }
    png_init_io(png, file);
    png_set_IHDR(png, info, params->width, params->height, params->sixteen_bits ? 16 : 8,
                 params->alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    if (params->dpi > 0) {
        png_uint_32 per_metre = (png_uint_32)lround(params->dpi / 0.0254);
        png_set_pHYs(png, info, per_metre, per_metre, PNG_RESOLUTION_METER);
    }
    char *text = (char *)params->text;
    /* ImageMagick drops iTXt chunks, and other editors keep only a comment. */
    png_text copies[] = {
        {.compression = PNG_ITXT_COMPRESSION_NONE, .key = PNG_REQUEST_KEYWORD, .text = text},
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Comment", .text = text},
    };
    png_set_text(png, info, copies, text ? COUNT_OF(copies) : 0);
    png_write_info(png, info);
    png_destroy_write_struct(&png, &info);
    return true;
}

static enum status make_head(const struct encoder_params *params, struct chunk *out,
                             struct error *err)
{
    struct memstream memory;
    FILE *file = memstream_open(&memory);
    if (!file)
        return fail_memory(err);
    char *data = memstream_close(&memory, write_head(file, params));
    if (!data)
        return fail_memory(err);
    *out = (struct chunk){.data = data, .size = memory.size};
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

static size_t row_bytes(const struct encoder_params *params)
{
    return 1 + (size_t)params->width * (params->alpha ? 4 : 3) * (params->sixteen_bits ? 2 : 1);
}

static uint32_t group_rows(const struct encoder_params *params, uint32_t strip_rows)
{
    size_t bytes = params->compression == COMPRESSION_SMALL ? SMALL_GROUP : FAST_GROUP;
    return MIN(strip_rows, howmany(bytes, row_bytes(params)));
}

static size_t deflater_bytes(const struct encoder_params *params, uint32_t strip_rows)
{
    size_t group = group_rows(params, strip_rows) * row_bytes(params);
    return roundup(sizeof(struct deflater) + group + RGB_OVERRUN, 64);
}

static size_t deflated_bound(const struct encoder_params *params, uint32_t strip_rows)
{
    return compressBound(row_bytes(params) * strip_rows) +
           (size_t)howmany(strip_rows, group_rows(params, strip_rows)) * GROUP_OVERHEAD;
}

static struct encoder_memory memory_needed(const struct encoder_params *params, uint32_t strip_rows)
{
    return (struct encoder_memory){.output = deflated_bound(params, strip_rows) + CHUNK_CRC,
                                   .state = 2 * HEAD_OVERHEAD + TAIL_BYTES};
}

static enum status create(const struct encoder_params *params, void **state, struct error *err)
{
    struct png *png = malloc(sizeof *png);
    if (!png)
        return fail_memory(err);
    *png = (struct png){.params = *params};
    enum status status = make_head(params, &png->head, err);
    if (status == STATUS_OK)
        *state = png;
    else
        free(png);
    return status;
}

static void destroy(void *state)
{
    struct png *png = state;
    chunk_free(&png->head);
    free(png);
}

static void deflater_free(struct deflater *deflater)
{
    if (!deflater)
        return;
    deflateEnd(&deflater->zlib);
    free(deflater->chunk);
    free(deflater);
}

/* NULL if memory ran out. */
static struct deflater *deflater_create(const struct encoder_params *params,
                                        const struct strip *strip)
{
    struct deflater *deflater = aligned_alloc(64, deflater_bytes(params, strip->height));
    if (!deflater)
        return NULL;
    memset(deflater, 0, offsetof(struct deflater, isal_memory));
    deflater->room = deflated_bound(params, strip->height);
    deflater->chunk = malloc(deflater->room + PIXEL_BLOCK_OVERRUN);
    if (!deflater->chunk || (params->compression == COMPRESSION_SMALL &&
                             deflateInit2(&deflater->zlib, Z_BEST_COMPRESSION, Z_DEFLATED,
                                          -MAX_WBITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)) {
        deflater_free(deflater);
        return NULL;
    }
    deflater->size = CHUNK_HEAD;
    if (strip->y == 0) {
        deflater->chunk[deflater->size++] = 0x78; /* zlib's header: deflate, a 32 KiB window */
        deflater->chunk[deflater->size++] = 0x01;
    }
    return deflater;
}

/* Colours of 16 bits seldom recur, so each byte is given as its difference from the pixel before.
 */
static void pack_16_bits(uint8_t *to, const uint16_t *pixels, size_t width, size_t channels)
{
    static const uint16_t black[4];
    *to++ = PNG_FILTER_VALUE_SUB;
    for (const uint16_t *left = black; width > 0; width--, left = pixels, pixels += 4) {
        for (size_t i = 0; i < channels; i++) {
            *to++ = (uint8_t)((pixels[i] >> 8) - (left[i] >> 8));
            *to++ = (uint8_t)(pixels[i] - left[i]);
        }
    }
}

/* These go unfiltered: a palette's colours recur, which deflate finds, and their differences recur
 * less. */
static void pack_8_bits(uint8_t *to, const uint8_t *pixels, const struct encoder_params *params)
{
    *to++ = PNG_FILTER_VALUE_NONE;
    if (params->alpha)
        memcpy(to, pixels, (size_t)params->width * 4);
    else
        PICK_VARIANT(rgb_kernel, f32, params->isa)->pack(to, pixels, params->width);
}

static uint32_t group_end(const struct encoder_params *params, const struct strip *strip,
                          const struct deflater *deflater)
{
    return MIN(strip->height, deflater->row + group_rows(params, strip->height));
}

/* Returns the size of the next group. */
static size_t pack_group(const struct encoder_params *params, const struct strip *strip,
                         struct deflater *deflater)
{
    uint32_t end = group_end(params, strip, deflater);
    uint8_t *to = deflater->group;
    for (; deflater->row < end; deflater->row++, to += row_bytes(params)) {
        size_t at = (size_t)deflater->row * params->width * 4;
        if (params->sixteen_bits)
            pack_16_bits(to, (const uint16_t *)strip->rows + at, params->width, 3 + params->alpha);
        else
            pack_8_bits(to, (const uint8_t *)strip->rows + at, params);
    }
    return (size_t)(to - deflater->group);
}

/* The next group, straight from its pixels. False if it is left for deflate_bytes(). */
static bool deflate_pixels(const struct encoder_params *params, const struct strip *strip,
                           struct png_strip *own)
{
    if (params->alpha || params->sixteen_bits || params->compression == COMPRESSION_SMALL)
        return false;
    struct deflater *deflater = own->deflater;
    struct pixel_rows rows = {(const uint32_t *)strip->rows + (size_t)deflater->row * params->width,
                              params->width, group_end(params, strip, deflater) - deflater->row};
    size_t size = pixel_block_write(&rows, params->isa, deflater->chunk + deflater->size,
                                    rows.height * row_bytes(params), &own->adler);
    if (size == 0)
        return false;
    deflater->size += size;
    deflater->row += rows.height;
    return true;
}

static bool deflate_fast(struct deflater *deflater, size_t size)
{
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = deflater->isal_memory;
    stream.level_buf_size = sizeof deflater->isal_memory;
    stream.flush = FULL_FLUSH;
    stream.next_in = deflater->group;
    stream.avail_in = (uint32_t)size;
    stream.next_out = deflater->chunk + deflater->size;
    stream.avail_out = (uint32_t)(deflater->room - deflater->size);
    int result = isal_deflate_stateless(&stream);
    deflater->size += stream.total_out;
    return result == COMP_OK;
}

static bool deflate_small(struct deflater *deflater, size_t size, bool last)
{
    z_stream *stream = &deflater->zlib;
    stream->next_in = deflater->group;
    stream->avail_in = (uInt)size;
    stream->next_out = deflater->chunk + deflater->size;
    stream->avail_out = (uInt)(deflater->room - deflater->size);
    int result = deflate(stream, last ? Z_SYNC_FLUSH : Z_NO_FLUSH);
    deflater->size = deflater->room - stream->avail_out;
    return result == Z_OK && stream->avail_out > 0;
}

static bool deflate_bytes(const struct encoder_params *params, const struct strip *strip,
                          struct png_strip *own)
{
    struct deflater *deflater = own->deflater;
    size_t size = pack_group(params, strip, deflater);
    own->adler = isal_adler32(own->adler, deflater->group, size);
    return params->compression == COMPRESSION_SMALL
               ? deflate_small(deflater, size, deflater->row == strip->height)
               : deflate_fast(deflater, size);
}

static bool is_last(const struct png *png, const struct strip *strip)
{
    return strip->y + strip->height == png->params.height;
}

/* Makes the strip's output, with the file's head before the first and room for its tail after the
 * last. It is a copy, since shrinking in place would strand the rest of the deflater's room behind
 * each small chunk. */
static enum status copy_out(const struct png *png, struct strip *strip, struct deflater *deflater,
                            struct error *err)
{
    size_t head = strip->y == 0 ? png->head.size : 0;
    size_t size = frame_chunk(deflater->chunk, "IDAT", deflater->size - CHUNK_HEAD);
    void *data = malloc(head + size + (is_last(png, strip) ? TAIL_BYTES : 0));
    if (!data)
        return fail_memory(err);
    memcpy(mempcpy(data, png->head.data, head), deflater->chunk, size);
    strip->out = (struct chunk){.data = data, .size = head + size};
    return STATUS_OK;
}

static void free_strip_state(void *strip_state)
{
    struct png_strip *own = strip_state;
    deflater_free(own->deflater);
    free(own);
}

static enum status compress_strip(const void *state, struct strip *strip, uint32_t budget_us,
                                  struct error *err)
{
    const struct png *png = state;
    double end = now_ms() + budget_us / 1e3;
    struct png_strip *own = strip->state;
    if (!own && (own = strip->state = malloc(sizeof *own)))
        *own = (struct png_strip){deflater_create(&png->params, strip), .adler = 1};
    if (!own || !own->deflater)
        return fail_memory(err);

    struct deflater *deflater = own->deflater;
    while (deflater->row < strip->height) {
        if (!deflate_pixels(&png->params, strip, own) && !deflate_bytes(&png->params, strip, own))
            return fail(err, STATUS_FAILED, NULL, "the PNG could not be compressed");
        if (deflater->row < strip->height && now_ms() >= end)
            return STATUS_AGAIN;
    }
    TRY(copy_out(png, strip, deflater, err));
    deflater_free(deflater);
    own->deflater = NULL;
    return STATUS_OK;
}

static void join_strip(const void *state, struct strip *strip, uint32_t *adler)
{
    const struct png *png = state;
    const struct png_strip *own = strip->state;
    *adler = (uint32_t)adler32_combine(strip->y ? *adler : 1, own->adler,
                                       (z_off_t)(strip->height * row_bytes(&png->params)));
    if (!is_last(png, strip))
        return;
    static const uint8_t empty_last_block[] = {0x03, 0x00};
    uint8_t *tail = (uint8_t *)strip->out.data + strip->out.size;
    png_save_uint_32(mempcpy(tail + CHUNK_HEAD, empty_last_block, sizeof empty_last_block), *adler);
    size_t size = frame_chunk(tail, "IDAT", sizeof empty_last_block + sizeof *adler);
    strip->out.size += size + frame_chunk(tail + size, "IEND", 0);
}

const struct encoder png_encoder = {
    .name = "png",
    .media_type = "image/png",
    .ending = "png",
    .input = OUTPUT_PIXELS,
    .tiles = true,
    .sixteen_bits = true,
    .saves_request = true,
    .bytes_vary = true,
    .ops =
        &(const struct encoder_ops){
            .memory = memory_needed,
            .create = create,
            .destroy = destroy,
            .compress = compress_strip,
            .free_strip_state = free_strip_state,
            .join = join_strip,
        },
};
