/* server/http/routes.h: which handler answers which path. The handlers are in routes/. */
#pragma once
#include "server/http/exchange.h"

enum verb { VERB_GET = 1 << 0, VERB_POST = 1 << 1, VERB_DELETE = 1 << 2 };

/* Where a handler runs. Errands have a few threads for each lane, and a bounded queue. */
enum lane {
    LANE_INLINE, /* on the HTTP thread, so it never waits */
    LANE_QUICK,  /* an errand of milliseconds, such as a query of the history */
    LANE_SLOW,   /* an errand that waits for jobs or builds */
    LANE_PLANS,  /* no route's: it serves exchange_plan_aside() */
};

/* Who may use a route when the server has a token. */
enum audience {
    AUDIENCE_TOKEN,
    AUDIENCE_MAP, /* anyone, with --public-tiles */
    AUDIENCE_ANYONE,
};

struct route {
    const char *path; /* a final `*` matches the rest; NULL ends the table */
    unsigned verbs;
    route_handler *handler;
    enum lane lane;
    enum audience audience;
    bool cross_origin; /* pages of any origin may use it, unless --cors-origins says otherwise */
    bool takes_file;   /* its body is a file, not JSON */
};

/* The first row that matches both path and method answers. */
extern const struct route routes[];

route_handler route_render, route_tile, route_tile_in_body, route_tilejson, route_devices;
route_handler route_openapi, route_healthz, route_readyz, route_metrics;
route_handler route_runs, route_run, route_cancel_run, route_benchmarks, route_compare;
route_handler route_check_formula, route_orbit;
route_handler route_locations, route_save_location;
route_handler route_viewer;
