#include "server/http/exchange/exchange.h"

#include <string.h>
#include <strings.h>

#include "render/util.h"
#include "server/request/parameters.h"

/* What an exchange may hold outside the budget, so that small requests are answered when that is
 * full. Its connection's memory is mostly unused then. */
enum { UNBUDGETED_BYTES = 16 << 10 };

enum status exchange_reserve(struct exchange *exchange, size_t bytes, const char *what,
                             struct error *err)
{
    size_t total = exchange->memory_bytes + bytes;
    if (total > UNBUDGETED_BYTES)
        TRY(reservation_set(&exchange->memory, total, what, err));
    exchange->memory_bytes = total;
    return STATUS_OK;
}

enum status fail_stopping(struct error *err)
{
    return fail(err, STATUS_BUSY, NULL, "the server is stopping: try again");
}

enum status exchange_admit(const struct exchange *exchange, struct error *err)
{
    return exchange->late ? fail_stopping(err) : STATUS_OK;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection->mhd, MHD_HEADER_KIND, name);
}

const char *exchange_query(const struct exchange *exchange, const char *name)
{
    return json_string_value(json_object_get(exchange->query, name));
}

struct header_search {
    const char *name, *wanted;
    bool (*matches)(const char *value, const char *wanted);
    bool found;
};

static enum MHD_Result try_header(void *pointer, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    (void)kind;
    struct header_search *search = pointer;
    search->found = strcasecmp(name, search->name) == 0 && search->matches(value, search->wanted);
    return search->found ? MHD_NO : MHD_YES;
}

bool exchange_any_header(const struct exchange *exchange, const char *name,
                         bool (*matches)(const char *value, const char *wanted), const char *wanted)
{
    struct header_search search = {name, wanted, matches, false};
    MHD_get_connection_values(exchange->connection->mhd, MHD_HEADER_KIND, try_header, &search);
    return search.found;
}

/* The comparison is weak, and the quotes delimit a tag within the list. */
static bool lists_etag(const char *list, const char *etag)
{
    return strcmp(list, "*") == 0 || strstr(list, strchr(etag, '"'));
}

bool exchange_has_etag(const struct exchange *exchange, const char *etag)
{
    return exchange_any_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH, lists_etag, etag);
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

static enum status parse_body(struct exchange *exchange, struct error *err)
{
    const char *body = exchange->body.data;
    size_t size = exchange->body_size;
    if (exchange->json || !body || strspn(body, " \t\r\n") == size)
        return STATUS_OK;
    TRY(exchange_reserve(exchange, json_memory(body, size), "the request's body", err));
    enum status status = parse_json_object(body, size, &exchange->json, err);
    bool form_or_name = (*body == '-' || !memchr(body, '{', size)) && strlen(body) == size;
    if (status == STATUS_INVALID && err->line && form_or_name) {
        size_t used = strlen(err->detail);
        snprintf(err->detail + used, sizeof err->detail - used,
                 "; with curl, send a file as -d @FILE, and name=value pairs in the query with -G");
    }
    return status;
}

enum status exchange_parameters(struct exchange *exchange, json_t **out, struct error *err)
{
    TRY(parse_body(exchange, err));
    exchange->parameters =
        exchange->parameters ?: parameters_merge(exchange->query, exchange->json);
    *out = exchange->parameters;
    return *out ? STATUS_OK : fail_memory(err);
}

enum status exchange_read_request(struct exchange *exchange, const char *const *others,
                                  struct error *err)
{
    TRY(parse_body(exchange, err));
    request_free(&exchange->request);
    request_init(&exchange->request);
    TRY(request_set_json(&exchange->request, exchange->query, others, err));
    return exchange->json ? request_set_json(&exchange->request, exchange->json, others, err)
                          : STATUS_OK;
}
