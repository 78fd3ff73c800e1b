/* libpng would decode every row to reach text that an editor has moved behind the pixels, so this
 * steps over the chunks itself. */
#include "server/locations/png_text.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "render/encoder/png.h"
#include "render/util.h"

enum {
    MAX_TEXT = 1 << 20,
    HEAD_SIZE = 500000, /* our text lies within it, so a client need send no more */
};

/* The best first: ours, XaoS's, and that of Kalles Fraktaler, Fraktaler 3 and our own copy. */
static const char *const keywords[] = {PNG_REQUEST_KEYWORD, "Metadata", "Comment"};

struct png_chunk {
    char type[4];
    uint8_t *data; /* then the CRC; NULL unless it is text */
    size_t size;
};

bool starts_as_png(FILE *file)
{
    return ungetc(getc(file), file) == 0x89;
}

static bool has_type(const struct png_chunk *chunk, const char *type)
{
    return !memcmp(chunk->type, type, sizeof chunk->type);
}

/* A pipe cannot seek. */
static bool skip_bytes(FILE *file, size_t count)
{
    char ignored[BUFSIZ];
    while (count && fread(ignored, MIN(count, sizeof ignored), 1, file))
        count -= MIN(count, sizeof ignored);
    return !count;
}

/* The caller frees chunk->data, even if the file has ended. */
static bool next_chunk(FILE *file, struct png_chunk *chunk)
{
    uint8_t length[4];
    *chunk = (struct png_chunk){0};
    if (!fread(length, sizeof length, 1, file) || !fread(chunk->type, sizeof chunk->type, 1, file))
        return false;
    chunk->size = png_get_uint_32(length);
    bool text = has_type(chunk, "iTXt") || has_type(chunk, "tEXt") || has_type(chunk, "zTXt");
    if (text && chunk->size <= MAX_TEXT)
        chunk->data = malloc(chunk->size + 4);
    return chunk->data ? fread(chunk->data, chunk->size + 4, 1, file)
                       : skip_bytes(file, chunk->size + 4);
}

/* Its keyword's place in `keywords`, or their count. Editors change a keyword's case. */
static size_t rank_of(const struct png_chunk *chunk)
{
    for (size_t i = 0; chunk->data && i < COUNT_OF(keywords); i++)
        if (chunk->size > strlen(keywords[i]) &&
            !strncasecmp((const char *)chunk->data, keywords[i], strlen(keywords[i]) + 1))
            return i;
    return COUNT_OF(keywords);
}

/* Where a text chunk's text starts, or NULL. */
static const uint8_t *text_start(const struct png_chunk *chunk, bool *compressed)
{
    const uint8_t *end = chunk->data + chunk->size;
    const uint8_t *at = chunk->data + strlen((const char *)chunk->data) + 1;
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

static enum status copy_text(const struct png_chunk *chunk, char **text, size_t *length,
                             struct error *err)
{
    const uint8_t *end = chunk->data + chunk->size;
    bool compressed;
    const uint8_t *start = text_start(chunk, &compressed);
    uLong crc = crc32_z(0, (const uint8_t *)chunk->type, sizeof chunk->type);
    if (!start || crc32_z(crc, chunk->data, chunk->size) != png_get_uint_32(end))
        return fail(err, STATUS_INVALID, NULL, "the PNG's text is damaged");

    uLongf size = compressed ? MAX_TEXT : end - start;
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

/* Sets *best, which the caller frees, if there is a location. False if the file is cut short. */
static bool find_best(FILE *file, struct png_chunk *best)
{
    for (size_t passed = 0;;) {
        struct png_chunk chunk;
        bool whole = next_chunk(file, &chunk);
        if (whole && rank_of(&chunk) < rank_of(best)) {
            free(best->data);
            *best = chunk;
        } else {
            free(chunk.data);
        }
        passed += chunk.size;
        if (has_type(&chunk, "IEND") || (best->data && passed >= HEAD_SIZE))
            return true;
        if (!whole)
            return false;
    }
}

enum status png_find_text(FILE *file, char **text, size_t *length, struct error *err)
{
    uint8_t signature[8];
    if (fread(signature, sizeof signature, 1, file) && png_sig_cmp(signature, 0, sizeof signature))
        return fail(err, STATUS_INVALID, NULL,
                    "the PNG was damaged by being handled as text; with curl, use --data-binary");

    struct png_chunk best = {0};
    enum status status;
    if (!find_best(file, &best))
        status = fail(err, STATUS_INVALID, NULL,
                      "the PNG is cut short; an editor may have moved its text to its end");
    else if (!best.data)
        status = fail(err, STATUS_INVALID, NULL,
                      "the PNG holds no location: Fractile did not make it, or an editor has "
                      "removed its text");
    else
        status = copy_text(&best, text, length, err);
    free(best.data);
    return status;
}
