/* /v1/locations: a location file as a request, and a request as such a file. */
#include "server/locations/locations.h"

#include <limits.h>
#include <string.h>

#include "server/http/exchange/problem.h"
#include "server/http/exchange/reply.h"
#include "server/http/routes.h"
#include "server/kinds/kinds.h"
#include "server/request/fields.h"
#include "server/request/values.h"

/* Puts the request through the checks that rendering it will meet, so that a fault shows here, and
 * gives its coordinates as strings. Limits do not apply: the client may draw the place smaller. */
static enum status check_request(json_t *location, struct error *err)
{
    struct request request;
    struct plan *plan = NULL;
    request_init(&request);
    enum status status =
        request_set_json(&request, json_object_get(location, "request"), NULL, err);
    if (status == STATUS_OK)
        status = request_plan(&request, NULL, &plan, err);
    if (status == STATUS_OK &&
        json_object_set_new(location, "request", request_given_json(&request)))
        status = fail_memory(err);
    plan_release(plan);
    request_free(&request);
    return status;
}

enum status route_locations(struct exchange *exchange, struct error *err)
{
    TRY(exchange_check_query(exchange, (const char *[]){"entry", "colors", NULL}, err));
    const char *entry = exchange_query(exchange, "entry");
    size_t size = exchange->body_size;
    const char *body = exchange->body.data ?: "";

    json_t *location;
    struct location_options options = {.entry = entry && *entry ? entry : NULL};
    unsigned colors;
    TRY(parse_choice(exchange_query(exchange, "colors") ?: "default", "colors", colors_names,
                     &colors, err));
    options.colors = colors;
    TRY(exchange_reserve(exchange, location_memory(size), "reading this file", err));
    enum status status = location_read(body, size, &options, &location, err);
    if (status == STATUS_INVALID) /* another entry may be one that we can draw */
        return reply_problem_with(exchange, location_choices(body, size, err), err);
    TRY(status);
    status = check_request(location, err);
    if (status == STATUS_OK)
        return reply_json(exchange, location, err);
    json_decref(location);
    return status;
}

enum status route_save_location(struct exchange *exchange, struct error *err)
{
    const char *name = exchange->tail;
    json_t *parameters;
    TRY(exchange_parameters(exchange, &parameters, err));
    if (json_object_set_new(parameters, SAVE_NAME, json_string_nocheck(name)))
        return fail_memory(err);
    bool plain = strlen(name) <= NAME_MAX && !name[strspn(name, NAME_CHARACTERS)];
    reply_header(exchange, "Content-Disposition",
                 plain ? "attachment; filename=\"%s\"" : "attachment", name);
    return route_work(exchange, err);
}
