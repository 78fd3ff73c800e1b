/* server/request/hash.h: one number for the requests that ask for the same picture.
 *
 * The history stores it, so a picture's hash is the same in every release. A field that has its
 * default is left out, and so a new field changes no hash. */
#pragma once
#include <jansson.h>
#include <stdint.h>

/* Of a request as request_resolved_json() gives it, or gave it in an earlier release. */
uint64_t request_hash(const json_t *resolved);
uint64_t request_text_hash(const char *resolved);
