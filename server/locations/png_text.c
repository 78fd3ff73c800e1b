/* libpng would decode every row to reach text that an editor has moved behind the pixels, so this
 * steps over the chunks itself. */
#include "server/locations/png_text.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "render/encoder/png.h"

enum {
    SIGNATURE_SIZE = 8,
    CHUNK_FRAME = 12, /* length, type and CRC */
    MAX_INFLATED = 1 << 20,
};

struct png_chunk {
    const uint8_t *type, *data; /* adjacent */
    size_t size;
};

bool is_png(const uint8_t *bytes, size_t size)
{
    return size >= 4 && !png_sig_cmp(bytes, 0, 4);
}

static bool has_type(struct png_chunk chunk, const char *type)
{
    return !memcmp(chunk.type, type, 4);
}

static bool is_text(struct png_chunk chunk, const char *keyword)
{
    return (has_type(chunk, "iTXt") || has_type(chunk, "tEXt") || has_type(chunk, "zTXt")) &&
           chunk.size > strlen(keyword) && !memcmp(chunk.data, keyword, strlen(keyword) + 1);
}

/* Where a text chunk's text starts, or NULL. */
static const uint8_t *text_start(struct png_chunk chunk, bool *compressed)
{
    const uint8_t *end = chunk.data + chunk.size;
    const uint8_t *at = chunk.data + strlen((const char *)chunk.data) + 1;
    *compressed = has_type(chunk, "zTXt");
    if (has_type(chunk, "tEXt"))
        return at;
    if (end - at < 2)
        return NULL;
    if (*compressed)
        return at + 1;
    *compressed = at[0];
    const uint8_t *language_end = memchr(at + 2, 0, end - at - 2);
    const uint8_t *title_end =
        language_end ? memchr(language_end + 1, 0, end - language_end - 1) : 0;
    return title_end ? title_end + 1 : NULL;
}

static enum status copy_text(struct png_chunk chunk, char **text, size_t *length, struct error *err)
{
    const uint8_t *end = chunk.data + chunk.size;
    bool compressed;
    const uint8_t *start = text_start(chunk, &compressed);
    if (!start || crc32_z(0, chunk.type, chunk.size + 4) != png_get_uint_32(end))
        return fail(err, STATUS_INVALID, NULL, "the PNG's text is damaged");

    uLongf size = compressed ? MAX_INFLATED : end - start;
    uint8_t *copy = malloc(size + 1);
    if (!copy)
        return fail_memory(err);
    if (!compressed) {
        memcpy(copy, start, size);
    } else if (uncompress(copy, &size, start, end - start) != Z_OK) {
        free(copy);
        return fail(err, STATUS_INVALID, NULL, "the PNG's text is damaged, or over 1 MiB");
    }
    *text = (char *)copy;
    *length = size;
    return STATUS_OK;
}

enum status png_find_text(const uint8_t *bytes, size_t size, char **text, size_t *length,
                          struct error *err)
{
    if (size >= SIGNATURE_SIZE && png_sig_cmp(bytes, 0, SIGNATURE_SIZE))
        return fail(err, STATUS_INVALID, NULL,
                    "the PNG was damaged by being handled as text; with curl, use --data-binary");

    struct png_chunk ours = {0}, comment = {0};
    bool ended = false;
    for (size_t at = SIGNATURE_SIZE; !ended && at + CHUNK_FRAME <= size;) {
        struct png_chunk chunk = {bytes + at + 4, bytes + at + 8, png_get_uint_32(bytes + at)};
        if (chunk.size > size - at - CHUNK_FRAME)
            break;
        if (is_text(chunk, PNG_REQUEST_KEYWORD))
            ours = chunk;
        else if (is_text(chunk, "Comment"))
            comment = chunk;
        ended = has_type(chunk, "IEND");
        at += chunk.size + CHUNK_FRAME;
    }
    if (!ended && size < PNG_HEAD_SIZE)
        return fail(err, STATUS_INVALID, NULL, "the PNG is cut short");
    if (!ours.data && !comment.data)
        return fail(err, STATUS_INVALID, NULL,
                    "the PNG holds no location: Fractile did not make it, or an editor has "
                    "removed its text");
    return copy_text(ours.data ? ours : comment, text, length, err);
}
