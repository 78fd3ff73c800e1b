/* server/request/values.h: names and values as people type them. STATUS_INVALID names `field`. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "render/error.h"

/* 1e6 and 1000.0 are integers too. max is at most 2^53. */
MUST_USE enum status parse_integer(const char *text, const char *field, uint64_t min, uint64_t max,
                                   uint64_t *out, struct error *err);

MUST_USE enum status parse_real(const char *text, const char *field, double min, double max,
                                double *out, struct error *err);

/* true or false, 1 or 0, yes or no, on or off. */
MUST_USE enum status parse_bool(const char *text, const char *field, bool *out, struct error *err);

/* The index of text, in any letter case, among names, which a NULL ends. */
MUST_USE enum status parse_choice(const char *text, const char *field, const char *const *names,
                                  unsigned *out, struct error *err);

/* A JSON object, with or without a byte order mark. The caller owns one reference to *out. */
MUST_USE enum status parse_json_object(const char *data, size_t size, json_t **out,
                                       struct error *err);

/* No less than the memory that parse_json_object() takes for this text, for callers to reserve. */
size_t json_memory(const char *data, size_t size);

enum { SCALAR_TEXT_SIZE = 32 };

/* In the fewest digits that give it back. Returns buffer. */
const char *real_text(double value, char buffer[SCALAR_TEXT_SIZE]);

/* A JSON string, number or boolean as text, which lies in value or in buffer. A real takes the
 * fewest digits that give it back. NULL for any other kind of value. */
const char *scalar_text(const json_t *value, char buffer[SCALAR_TEXT_SIZE]);

/* Fails for such another kind. */
enum status fail_not_scalar(struct error *err, const char *field);

/* Compact text, in which 0.1 stays 0.1. Takes the reference to value, which may be NULL. The caller
 * frees the text; NULL if memory ran out. */
char *json_to_text(json_t *value);
char *json_to_ascii(json_t *value); /* the same, with every other character escaped */

/* The same with a newline after it. */
char *json_to_line(json_t *value);

/* A JSON string of any bytes: unless they are UTF-8, only ASCII is kept. NULL gives null. */
json_t *json_text(const char *text);

struct member {
    const char *name;
    json_t *value;
};

/* An object, which takes the references to the values. NULL if any of them is. */
json_t *json_members(const struct member *members, size_t count);

/* Whether names, which may be NULL and which a NULL ends, hold name. */
bool names_hold(const char *const *names, const char *name);

/* Fails for an unknown name, and offers a close one from two lists. Either list may be NULL. */
enum status fail_unknown(struct error *err, const char *name, const char *const *names,
                         const char *const *more_names);

/* Fails if the object has a key that is not among names. */
MUST_USE enum status check_keys(const json_t *object, const char *const *names, struct error *err);
