/* A restart marker follows every eight rows, so nothing carries from one strip to the next. Each is
 * compressed as a JPEG of its own, and their scans are put behind the first one's header.
 *
 * Colour has full resolution, since a fractal's filaments are a pixel wide. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "render/encoder/encoder.h"
#include "render/encoder/xmp.h"
#include "render/memstream.h"
#include "render/util.h"

_Static_assert(STRIP_ALIGN % DCTSIZE == 0, "a strip is whole rows of blocks");

enum {
    MARKER = 0xff, /* precedes each of these; within a scan it is otherwise followed by 0 */
    START_OF_FRAME = 0xc0,
    START_OF_SCAN = 0xda,
    RESTART_MARKERS = 8,
    MAX_SEGMENT_BYTES = 65533,
    HEAD_BYTES = 2048,   /* but for the XMP */
    MAX_PIXEL_BYTES = 6, /* libjpeg-turbo's own bound, in tjBufSize() */
};

static const char xmp_signature[] = "http://ns.adobe.com/xap/1.0/";

struct jpeg {
    struct encoder_params params;
    struct chunk xmp; /* the segment, or empty */
};

static struct encoder_memory memory_needed(const struct encoder_params *params, uint32_t strip_rows)
{
    size_t pixels = (size_t)roundup(params->width, DCTSIZE) * roundup(strip_rows, DCTSIZE);
    return (struct encoder_memory){.output = pixels * MAX_PIXEL_BYTES, .state = HEAD_BYTES};
}

static enum status create(const struct encoder_params *params, void **state, struct error *err)
{
    struct chunk xmp = {0};
    if (params->text && sizeof xmp_signature + xmp_bytes(params->text) <= MAX_SEGMENT_BYTES) {
        TRY(xmp_wrap(params->text, sizeof xmp_signature, &xmp, err));
        memcpy(xmp.data, xmp_signature, sizeof xmp_signature);
    }
    struct jpeg *jpeg = malloc(sizeof *jpeg);
    if (!jpeg) {
        chunk_free(&xmp);
        return fail_memory(err);
    }
    *jpeg = (struct jpeg){*params, xmp};
    *state = jpeg;
    return STATUS_OK;
}

static void destroy(void *state)
{
    struct jpeg *jpeg = state;
    chunk_free(&jpeg->xmp);
    free(jpeg);
}

static void describe(j_compress_ptr info, const struct encoder_params *params, uint32_t rows)
{
    info->image_width = params->width;
    info->image_height = rows;
    info->input_components = 4;
    info->in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(info);
    jpeg_set_quality(info, (int)(params->quality ?: DEFAULT_QUALITY), TRUE);
    info->comp_info[0].h_samp_factor = info->comp_info[0].v_samp_factor = 1;
    info->restart_in_rows = 1;
    if (params->dpi > 0) {
        info->density_unit = 1; /* dots in an inch */
        info->X_density = info->Y_density = (UINT16)lround(params->dpi);
    }
}

static void leave_quietly(j_common_ptr info)
{
    longjmp(*(jmp_buf *)info->client_data, 1);
}

static bool write_alone(const struct jpeg *jpeg, const struct strip *strip, FILE *file)
{
    jmp_buf failure;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct info = {.err = jpeg_std_error(&errors), .client_data = &failure};
    errors.error_exit = leave_quietly;
    if (setjmp(failure)) {
        jpeg_destroy_compress(&info);
        return false;
    }
    jpeg_create_compress(&info);
    jpeg_stdio_dest(&info, file);
    describe(&info, &jpeg->params, strip->height);
    jpeg_start_compress(&info, TRUE);
    if (strip->y == 0 && jpeg->xmp.data)
        jpeg_write_marker(&info, JPEG_APP0 + 1, jpeg->xmp.data, (unsigned)jpeg->xmp.size);
    while (info.next_scanline < info.image_height) {
        JSAMPROW row = (JSAMPROW)strip->rows + (size_t)info.next_scanline * info.image_width * 4;
        jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    return true;
}

/* Gives the header the whole picture's height, and returns where the scan's data begin. A segment
 * is a marker, its kind, and its length in two bytes. */
static uint8_t *edit_header(uint8_t *file, uint32_t height)
{
    for (uint8_t *segment = file + 2, *next;; segment = next) {
        next = segment + 2 + (segment[2] << 8 | segment[3]);
        if (segment[1] == START_OF_FRAME) {
            segment[5] = (uint8_t)(height >> 8);
            segment[6] = (uint8_t)height;
        }
        if (segment[1] == START_OF_SCAN)
            return next;
    }
}

/* Restart markers count the picture's rows of blocks. Unless the strip is the last, the marker that
 * ends its file becomes one too. */
static void number_restarts(uint8_t *at, const uint8_t *end, uint32_t block_row, bool last)
{
    for (end -= last ? 2 : 0; at < end && (at = memchr(at, MARKER, (size_t)(end - at))); at += 2)
        if (at[1] != 0)
            at[1] = JPEG_RST0 + block_row++ % RESTART_MARKERS;
}

static enum status compress_strip(const void *state, struct strip *strip, uint32_t budget_us,
                                  struct error *err)
{
    (void)budget_us; /* the widest strip takes a few milliseconds */
    const struct jpeg *jpeg = state;
    struct memstream memory;
    FILE *file = memstream_open(&memory);
    if (!file)
        return fail_memory(err);
    char *data = memstream_close(&memory, write_alone(jpeg, strip, file));
    if (!data)
        return fail_memory(err);
    size_t size = memory.size;

    uint32_t height = jpeg->params.height;
    uint8_t *scan = edit_header((uint8_t *)data, height), *end = (uint8_t *)data + size;
    number_restarts(scan, end, strip->y / DCTSIZE, strip->y + strip->height == height);
    if (strip->y > 0) {
        size = (size_t)(end - scan);
        memmove(data, scan, size);
    }
    strip->out = (struct chunk){.data = data, .size = size};
    return STATUS_OK;
}

const struct encoder jpeg_encoder = {
    .name = "jpeg",
    .media_type = "image/jpeg",
    .ending = "jpg",
    .input = OUTPUT_PIXELS,
    .row_multiple = DCTSIZE,
    .max_side = JPEG_MAX_DIMENSION,
    .tiles = true,
    .saves_request = true,
    .bytes_vary = true,
    .ops =
        &(const struct encoder_ops){
            .memory = memory_needed,
            .create = create,
            .destroy = destroy,
            .compress = compress_strip,
        },
};
