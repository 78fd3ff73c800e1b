/* The request, as handlers read it. */
#include <string.h>

#include "server/http/errands.h"
#include "server/http/state.h"
#include "server/request/values.h"

const struct service *exchange_service(const struct exchange *exchange)
{
    return exchange->daemon->service;
}

const struct limits *exchange_limits(const struct exchange *exchange)
{
    return exchange->limits;
}

const char *exchange_tail(const struct exchange *exchange)
{
    return exchange->tail;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    if (exchange->errand)
        return errand_header(exchange->errand, name);
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_query(const struct exchange *exchange, const char *name)
{
    return json_string_value(json_object_get(exchange->query, name));
}

enum status exchange_check_query(const struct exchange *exchange, const char *const *names,
                                 struct error *err)
{
    TRY(check_keys(exchange->query, names, err));
    for (; names && *names; names++)
        if (json_is_array(json_object_get(exchange->query, *names)))
            return fail_not_scalar(err, *names);
    return STATUS_OK;
}

const char *exchange_body(const struct exchange *exchange, size_t *size)
{
    *size = exchange->body_size;
    return exchange->body ?: "";
}

enum status exchange_json(struct exchange *exchange, json_t **out, struct error *err)
{
    if (!exchange->json) {
        size_t size;
        const char *body = exchange_body(exchange, &size);
        if (strspn(body, " \t\r\n") < size)
            TRY(parse_json_object(body, size, &exchange->json, err));
        else if (!(exchange->json = json_object()))
            return fail_memory(err);
    }
    *out = exchange->json;
    return STATUS_OK;
}

enum status exchange_parameter(struct exchange *exchange, const char *name, const char **out,
                               struct error *err)
{
    json_t *body = NULL;
    TRY(exchange_json(exchange, &body, err));
    json_t *value = json_object_get(body, name) ?: json_object_get(exchange->query, name);
    if (!value || json_is_null(value) || json_is_string(value)) {
        *out = json_string_value(value);
        return STATUS_OK;
    }

    char buffer[SCALAR_TEXT_SIZE];
    const char *text = scalar_text(value, buffer);
    if (!text)
        return fail_not_scalar(err, name);
    json_t *kept = json_string(text);
    exchange->scalars = exchange->scalars ?: json_array();
    if (json_array_append_new(exchange->scalars, kept))
        return fail_memory(err);
    *out = json_string_value(kept);
    return STATUS_OK;
}

enum status exchange_integer(struct exchange *exchange, const char *name, uint64_t min,
                             uint64_t max, uint64_t *out, struct error *err)
{
    const char *text = NULL;
    TRY(exchange_parameter(exchange, name, &text, err));
    return text ? parse_integer(text, name, min, max, out, err) : STATUS_OK;
}

enum status exchange_choice(struct exchange *exchange, const char *name, const char *const *choices,
                            unsigned *out, struct error *err)
{
    const char *text = NULL;
    TRY(exchange_parameter(exchange, name, &text, err));
    return text ? parse_choice(text, name, choices, out, err) : STATUS_OK;
}

enum status exchange_request(struct exchange *exchange, const char *const *others,
                             struct request **out, struct error *err)
{
    json_t *body = NULL;
    TRY(exchange_json(exchange, &body, err));
    request_free(&exchange->request);
    request_init(&exchange->request);
    TRY(request_set_json(&exchange->request, exchange->query, others, err));
    TRY(request_set_json(&exchange->request, body, others, err));
    *out = &exchange->request;
    return STATUS_OK;
}

const struct request *exchange_last_request(const struct exchange *exchange)
{
    return &exchange->request;
}

bool exchange_has_etag(const struct exchange *exchange, const char *etag)
{
    /* The comparison is weak, and the quotes delimit a tag within the list. */
    const char *list = exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH);
    return list && (strcmp(list, "*") == 0 || strstr(list, strchr(etag, '"')));
}

bool exchange_abandoned(const struct exchange *exchange)
{
    return exchange->abandoned;
}

void exchange_keep(struct exchange *exchange, void *state, void (*release)(void *state))
{
    exchange->state = state;
    exchange->release_state = release;
}

void *exchange_state(const struct exchange *exchange)
{
    return exchange->state;
}

enum status exchange_await(struct exchange *exchange, route_handler *step)
{
    exchange->step = step;
    return STATUS_WAIT;
}

struct wakeup *exchange_wakeup(struct exchange *exchange)
{
    return &exchange->wakeup;
}
