#include "server/request/query.h"

#include <stdlib.h>
#include <string.h>

#include <microhttpd.h>

/* In place. Nobody means a space by the `+` of 1e+5, so a number keeps it. */
static enum status decode(char *text, struct error *err)
{
    if (text[strspn(text, "0123456789.eE+-")] || !strpbrk(text, "eE"))
        for (char *plus = text; (plus = strchr(plus, '+'));)
            *plus = ' ';
    size_t length = MHD_http_unescape(text);
    if (length != strlen(text))
        return fail(err, STATUS_INVALID, NULL, "the query must not contain %%00");
    return STATUS_OK;
}

static enum status add_pair(json_t *object, char *pair, struct error *err)
{
    char *name = strsep(&pair, "=");
    TRY(decode(name, err));
    if (pair)
        TRY(decode(pair, err));

    json_t *value = json_string(pair ? pair : "true");
    if (!value)
        return fail(err, STATUS_INVALID, name, "%.40s must be percent-encoded UTF-8", name);
    const json_t *earlier = json_object_get(object, name);
    if (earlier && !json_equal(earlier, value)) {
        json_decref(value);
        value = json_array();
    }
    return json_object_set_new_nocheck(object, name, value) ? fail_memory(err) : STATUS_OK;
}

size_t query_memory(const char *query)
{
    enum { PAIR_BYTES = 192, TEXT_COPIES = 3 };
    size_t bytes = 0;
    for (; *query; query++)
        bytes += *query == '&' ? PAIR_BYTES : TEXT_COPIES;
    return bytes;
}

enum status query_parse(const char *query, json_t **out, struct error *err)
{
    json_t *object = json_object();
    char *copy = strdup(query);
    enum status status = object && copy ? STATUS_OK : fail_memory(err);
    for (char *rest = copy; rest && status == STATUS_OK;) {
        char *pair = strsep(&rest, "&");
        if (*pair)
            status = add_pair(object, pair, err);
    }
    free(copy);
    if (status == STATUS_OK)
        *out = object;
    else
        json_decref(object);
    return status;
}
