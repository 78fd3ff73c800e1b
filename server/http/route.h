/* server/http/route.h: one row of the table of routes. */
#pragma once
#include <stdbool.h>

#include "render/error.h"

struct exchange;
struct run_kind;

/* Answers by returning a reply_...() or, for problem+json, an error. It runs once the whole body
 * has come, and HEAD arrives as GET. It never waits, unless its route blocks: exchange/wait.h says
 * what it does instead. */
typedef enum status route_handler(struct exchange *exchange, struct error *err);

enum verb { VERB_GET = 1 << 0, VERB_POST = 1 << 1, VERB_DELETE = 1 << 2 };

/* Who may use a route when the server has a token. */
enum audience {
    AUDIENCE_TOKEN,
    AUDIENCE_MAP,    /* anyone, with --public-tiles */
    AUDIENCE_LAYERS, /* anyone, with --public-layers */
    AUDIENCE_ANYONE,
};

struct route {
    const char *path; /* one `*` matches any text; NULL ends the table */
    unsigned verbs;
    route_handler *handler;
    const struct run_kind *kind; /* of the run or the job that it submits */
    enum audience audience;
    bool blocks;       /* for milliseconds, as a query of the history does, so it runs on a pool */
    bool cross_origin; /* pages of any origin may use it, unless --cors-origins says otherwise */
    bool takes_file;   /* its body is a file, not JSON */
};
