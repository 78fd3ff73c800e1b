#include "render/encoder/xmp.h"

#include <stdio.h>
#include <string.h>

#define OPENING "<fractile:request>"
#define CLOSING "</fractile:request>"

static const char before[] =
    "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">"
    "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
    "<rdf:Description rdf:about=\"\" xmlns:fractile=\"urn:fractile:\">" OPENING;
static const char after[] = CLOSING "</rdf:Description></rdf:RDF></x:xmpmeta>";

/* In JSON these can stand only within strings. There they get JSON's own escape, so that the text
 * reads the same with or without an XML parser. */
static const char markup[] = "<>&";
enum { ESCAPE_BYTES = sizeof "\\u003c" - 1 };

size_t xmp_bytes(const char *json)
{
    size_t size = sizeof before + sizeof after;
    for (; *json; json++)
        size += strchr(markup, *json) ? ESCAPE_BYTES : 1;
    return size;
}

enum status xmp_wrap(const char *json, size_t room_before, struct chunk *out, struct error *err)
{
    char *data = malloc(room_before + xmp_bytes(json));
    if (!data)
        return fail_memory(err);
    char *end = stpcpy(data + room_before, before);
    for (; *json; json++) {
        if (strchr(markup, *json))
            end += sprintf(end, "\\u%04x", (unsigned)*json);
        else
            *end++ = *json;
    }
    end = stpcpy(end, after);
    *out = (struct chunk){.data = data, .size = (size_t)(end - data)};
    return STATUS_OK;
}

const char *xmp_find(const void *bytes, size_t size, size_t *length)
{
    const char *start = memmem(bytes, size, OPENING, strlen(OPENING));
    if (!start)
        return NULL;
    start += strlen(OPENING);
    const char *end =
        memmem(start, size - (size_t)(start - (const char *)bytes), CLOSING, strlen(CLOSING));
    if (end)
        *length = (size_t)(end - start);
    return end ? start : NULL;
}
