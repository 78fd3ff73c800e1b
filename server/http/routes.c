#include "server/http/routes.h"

#include "server/kinds/kinds.h"

/* clang-format off */
const struct route routes[] = {
    {"/v1/tiles/*", VERB_GET | VERB_POST, route_tile, .audience = AUDIENCE_MAP, .cross_origin = true},
    {"/v1/tiles", VERB_POST, route_tile_in_body, .audience = AUDIENCE_MAP, .cross_origin = true},
    {"/v1/tiles.json", VERB_GET, route_tilejson, .audience = AUDIENCE_MAP, .cross_origin = true},
    {"/v1/layers/*", VERB_GET, route_layer, .audience = AUDIENCE_LAYERS, .cross_origin = true},
    {"/v1/layers", VERB_GET, route_layers, .audience = AUDIENCE_LAYERS, .cross_origin = true},
    {"/v1/wmts", VERB_GET, route_wmts, .audience = AUDIENCE_LAYERS, .cross_origin = true},
    {"/v1/wmts/1.0.0/WMTSCapabilities.xml", VERB_GET, route_wmts, .audience = AUDIENCE_LAYERS, .cross_origin = true},
    {"/v1/render", VERB_GET | VERB_POST, route_render, .kind = &render_kind, .cross_origin = true},
    {"/v1/devices", VERB_GET, route_devices, .audience = AUDIENCE_TOKEN},
    {"/v1/runs", VERB_GET, route_runs, .blocks = true},
    {"/v1/runs/*/result", VERB_GET, route_result, .blocks = true},
    {"/v1/runs/*/result", VERB_DELETE, route_free_result, .blocks = true},
    {"/v1/runs/*", VERB_GET, route_run, .blocks = true},
    {"/v1/runs/*", VERB_DELETE, route_cancel_run, .blocks = true},
    {"/v1/videos", VERB_POST, route_work, .kind = &video_kind},
    {"/v1/pyramids", VERB_POST, route_work, .kind = &pyramid_kind},
    {"/v1/compare", VERB_POST, route_work, .kind = &compare_kind},
    {"/v1/benchmarks", VERB_POST, route_work, .kind = &benchmark_kind},
    {"/v1/formulas/check", VERB_POST, route_work, .kind = &formula_check_kind},
    {"/v1/orbit", VERB_GET | VERB_POST, route_work, .kind = &orbit_kind},
    {"/v1/find", VERB_GET | VERB_POST, route_work, .kind = &find_kind},
    {"/v1/locations", VERB_POST, route_locations, .blocks = true, .takes_file = true},
    {"/v1/locations/*", VERB_GET | VERB_POST, route_save_location, .kind = &save_kind},
    {"/", VERB_GET, route_viewer, .audience = AUDIENCE_MAP},
    {"/viewer/*", VERB_GET, route_viewer, .audience = AUDIENCE_MAP},
    {"/openapi.yaml", VERB_GET, route_openapi, .cross_origin = true},
    {"/metrics", VERB_GET, route_metrics, .audience = AUDIENCE_TOKEN},
    {"/healthz", VERB_GET, route_healthz, .audience = AUDIENCE_ANYONE},
    {"/readyz", VERB_GET, route_readyz, .audience = AUDIENCE_ANYONE},
    {0},
};
/* clang-format on */
