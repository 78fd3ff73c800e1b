#include "server/locations/container.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "render/encoder/xmp.h"
#include "server/locations/png_text.h"

static bool has_at(const struct location_text *text, size_t at, const char *signature)
{
    return text->size >= at + strlen(signature) &&
           !memcmp(text->bytes + at, signature, strlen(signature));
}

static bool keep_xmp(struct location_text *text)
{
    const char *json = xmp_find(text->bytes, text->size, &text->size);
    if (json)
        memmove(text->bytes, json, text->size);
    return json;
}

/* Other programs keep their settings there, and ImageMagick the Comment of a PNG that it converts.
 * Segments are a marker, a length that counts itself, and data; the pixels come after them. */
static bool keep_jpeg_comments(struct location_text *text)
{
    enum { COMMENT = 0xfe, START_OF_SCAN = 0xda };
    const uint8_t *bytes = (const uint8_t *)text->bytes;
    size_t kept = 0;
    for (size_t at = 2, end; at + 4 <= text->size && bytes[at + 1] != START_OF_SCAN; at = end) {
        end = at + 2 + (size_t)(bytes[at + 2] << 8 | bytes[at + 3]);
        if (end < at + 4 || end > text->size)
            break;
        if (bytes[at + 1] == COMMENT) {
            size_t length = strnlen(text->bytes + at + 4, end - at - 4);
            memmove(text->bytes + kept, text->bytes + at + 4, length);
            kept += length;
        }
    }
    text->size = kept;
    return kept;
}

/* A WebP's metadata follows its pixels. */
static void skip_to_end(FILE *file, struct location_text *text)
{
    enum { KEPT = MAX_TEXT_SIZE / 2 };
    while (text->size > MAX_TEXT_SIZE) {
        memmove(text->bytes, text->bytes + text->size - KEPT, KEPT);
        text->size = KEPT + fread(text->bytes + KEPT, 1, MAX_TEXT_SIZE + 1 - KEPT, file);
    }
}

enum status container_open(FILE *file, struct location_text *out, struct error *err)
{
    *out = (struct location_text){0};
    if (starts_as_png(file)) {
        out->container = "png";
        return png_find_text(file, &out->bytes, &out->size, err);
    }
    if (!(out->bytes = malloc(MAX_TEXT_SIZE + 1)))
        return fail_memory(err);
    out->size = fread(out->bytes, 1, MAX_TEXT_SIZE + 1, file);

    bool found = true;
    if (has_at(out, 0, "\xff\xd8\xff")) {
        out->container = "jpeg";
        found = keep_xmp(out) || keep_jpeg_comments(out);
    } else if (has_at(out, 0, "RIFF") && has_at(out, 8, "WEBP")) {
        out->container = "webp";
        skip_to_end(file, out);
        found = keep_xmp(out);
    }
    if (found)
        return STATUS_OK;
    return fail(err, STATUS_INVALID, NULL,
                "the picture holds no location: Fractile did not make it, it is cut short, or an "
                "editor has removed its metadata");
}
