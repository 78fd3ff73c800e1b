/* server/request/fields.h: the one list of a request's fields. It drives JSON, query strings,
 * flags, --help, cache keys and PNG text. A new field is a member of struct request or struct view,
 * a row in fields.c, and a property in openapi.yaml. */
#pragma once
#include <jansson.h>

#include "server/request/contents.h"

/* What needs no escape in a URL. */
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._~-"

enum field_type {
    FIELD_DECIMAL, /* text, which the plan reads to as many digits as it needs */
    FIELD_TEXT,
    FIELD_WORD,    /* text in any letter case */
    FIELD_NAME,    /* text that is safe in a path and a header */
    FIELD_INTEGER, /* uint32_t */
    FIELD_LONG,    /* uint64_t */
    FIELD_REAL,    /* double */
    FIELD_BOOL,
    FIELD_CHOICE, /* an enum */
    FIELD_ENCODER,
    FIELD_RECT,
};

enum field_flag {
    FIELD_DECIDES = 1 << 0,    /* it can change the picture */
    FIELD_ENCODES = 1 << 1,    /* it changes only how the picture is written */
    FIELD_COORDINATE = 1 << 2, /* a deep view needs more of its digits than a JSON number holds */
    FIELD_SIZE = 1 << 3,       /* past `max` it is too large, rather than wrong */
};

struct field {
    const char *name; /* NULL ends the table */
    enum field_type type;
    size_t offset; /* in struct request */
    unsigned flags;
    const char *help;
    const char *placeholder;    /* for its value in --help, where that of its type would mislead */
    double min, max;            /* of a number; for text, max is its length, or 0 */
    const char *zero;           /* the word for which a number is 0 */
    const char *const *choices; /* ended by NULL */
    const char *rival;          /* the field that this one replaces */
};

extern const struct field fields[];

/* NULL if there is none. */
const struct field *field_find(const char *name);

/* Fails for a name that is neither a field nor among others. */
enum status fail_unknown_field(struct error *err, const char *name, const char *const *others);

/* The first coordinate that came as a JSON real, or NULL. */
const struct field *field_from_json_real(const struct request *request);

static inline bool field_is_text(const struct field *field)
{
    return field->type <= FIELD_NAME;
}

/* For a field that is text. NULL if the request has none. */
const char *field_text(const struct field *field, const struct request *request);

bool field_is_null(const struct field *field, const struct request *request);

/* A new reference: null where there is no value, and NULL if memory ran out. */
json_t *field_json(const struct field *field, const struct request *request);

/* Stores the value that text means. Text is copied into request->owned. */
MUST_USE enum status field_parse(const struct field *field, struct request *request,
                                 const char *text, struct error *err);

/* Gives the field its default, as if it had never been given. */
void field_reset(const struct field *field, struct request *request);

bool field_is_default(const struct field *field, const struct request *request);
