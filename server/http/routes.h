/* server/http/routes.h: which handler answers which path. The handlers are in routes/. */
#pragma once
#include "server/http/route.h"

/* The first row that matches both path and method answers. */
extern const struct route routes[];

route_handler route_render, route_work;
route_handler route_tile, route_tile_in_body, route_tilejson;
route_handler route_layers, route_layer, route_wmts;
route_handler route_runs, route_run, route_cancel_run, route_result, route_free_result;
route_handler route_devices, route_openapi, route_healthz, route_readyz, route_metrics;
route_handler route_locations, route_save_location;
route_handler route_viewer;
