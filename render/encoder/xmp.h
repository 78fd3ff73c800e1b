/* render/encoder/xmp.h: a request as XMP, the metadata that JPEG and WebP share and editors keep.
 */
#pragma once
#include "render/chunk.h"

/* An upper bound on the packet for this text. */
size_t xmp_bytes(const char *json);

/* Makes a packet that holds the JSON, behind so many bytes that are left for the caller. */
MUST_USE enum status xmp_wrap(const char *json, size_t room_before, struct chunk *out,
                              struct error *err);

/* The JSON within a file's bytes, and its length; NULL if they hold none. */
const char *xmp_find(const void *bytes, size_t size, size_t *length);
