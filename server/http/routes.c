#include "server/http/routes.h"

/* clang-format off */
const struct route routes[] = {
    {"/v1/tiles/*", VERB_GET | VERB_POST, route_tile, .audience = AUDIENCE_MAP, .cross_origin = true},
    {"/v1/tiles", VERB_POST, route_tile_in_body, .audience = AUDIENCE_MAP, .cross_origin = true},
    {"/v1/tiles.json", VERB_GET, route_tilejson, .audience = AUDIENCE_MAP, .cross_origin = true},
    {"/v1/render", VERB_GET | VERB_POST, route_render, .cross_origin = true},
    {"/v1/devices", VERB_GET, route_devices, .lane = LANE_INLINE},
    {"/v1/runs", VERB_GET, route_runs, .lane = LANE_QUICK},
    {"/v1/runs/*", VERB_GET, route_run, .lane = LANE_QUICK},
    {"/v1/runs/*", VERB_DELETE, route_cancel_run, .lane = LANE_QUICK},
    {"/v1/compare", VERB_POST, route_compare, .lane = LANE_SLOW},
    {"/v1/benchmarks", VERB_POST, route_benchmarks, .lane = LANE_SLOW},
    {"/v1/formulas/check", VERB_POST, route_check_formula, .lane = LANE_SLOW},
    {"/v1/orbit", VERB_GET | VERB_POST, route_orbit, .lane = LANE_SLOW},
    {"/v1/locations", VERB_POST, route_locations, .lane = LANE_QUICK, .takes_file = true},
    {"/v1/locations/*", VERB_GET | VERB_POST, route_save_location, .lane = LANE_QUICK},
    {"/", VERB_GET, route_viewer, .audience = AUDIENCE_MAP},
    {"/viewer/*", VERB_GET, route_viewer, .audience = AUDIENCE_MAP},
    {"/openapi.yaml", VERB_GET, route_openapi, .cross_origin = true},
    {"/metrics", VERB_GET, route_metrics, .lane = LANE_INLINE},
    {"/healthz", VERB_GET, route_healthz, .audience = AUDIENCE_ANYONE},
    {"/readyz", VERB_GET, route_readyz, .audience = AUDIENCE_ANYONE},
    {0},
};
/* clang-format on */
