/* server/request/contents.h: what a request holds. */
#pragma once
#include "render/manager/manager.h"

enum { REQUEST_MAX_FIELDS = 96 }; /* it sizes arrays, and may be raised */

/* The members may also be assigned directly, with text that outlives the request. */
struct request {
    struct view view;
    const char *engine;
    uint32_t threads; /* 0: all */
    const struct encoder *encoder;
    enum compression compression;
    uint32_t quality;
    bool stream, reuse;
    const char *id, *label; /* or NULL */
    bool warmup;            /* no field: a benchmark does not time this run */

    /* Indexed like the table of fields. */
    bool given[REQUEST_MAX_FIELDS], from_json_real[REQUEST_MAX_FIELDS];
    char *owned[REQUEST_MAX_FIELDS];

    struct plan *plan; /* owned, or NULL; once it is set, the rest must not change */
};

/* Gives every field its default. */
void request_init(struct request *request);
