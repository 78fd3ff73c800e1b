/* server/request/request.h: a request, gathered from JSON, a query string or flags. */
#pragma once
#include <jansson.h>

#include "server/options.h"
#include "server/request/contents.h"

/* Frees a request that request_init() made, whatever has happened to it since, failure included. */
void request_free(struct request *request);

/* Sets one field from text, which is copied. STATUS_INVALID: a bad value, or an unknown name. */
MUST_USE enum status request_set(struct request *request, const char *name, const char *text,
                                 struct error *err);

/* Sets every field of a JSON object; null sets the default. So a second call overrides the first,
 * and its `span` or `span_y` replaces either. `others` lists, up to a NULL, names that are the
 * caller's own business, and may be NULL. */
MUST_USE enum status request_set_json(struct request *request, const json_t *object,
                                      const char *const *others, struct error *err);

bool request_has(const struct request *request, const char *name);

/* Of the crop, or of the whole picture. */
uint64_t request_pixels(const struct request *request);

/* The limits that need no plan. STATUS_TOO_LARGE names the field. */
MUST_USE enum status request_check_limits(const struct request *request,
                                          const struct limits *limits, struct error *err);

/* Whether its plan takes under a millisecond or so. The deepest take hundreds. */
bool request_plans_quickly(const struct request *request);

/* request->plan if there is one. Otherwise plan_create(), once the request is within limits (NULL:
 * none), and has no coordinate that JSON rounded too far. */
MUST_USE enum status request_plan(const struct request *request, const struct limits *limits,
                                  struct plan **out, struct error *err);

/* All but exclusive and the notification. It borrows from request and plan. */
struct job_params request_job_params(const struct request *request, struct plan *plan,
                                     const struct limits *limits);

/* The functions below return a new reference, or NULL if memory ran out. */

/* The fields that were set by name. */
json_t *request_given_json(const struct request *request);

/* Every field, with the iterations and precision that the plan chose; null where there is none. */
json_t *request_resolved_json(const struct request *request, const struct plan *plan);

/* A PNG's text: an object of the fields that decide the picture, and `render_version`. The caller
 * frees it. */
char *request_png_text(const struct plan *plan);
