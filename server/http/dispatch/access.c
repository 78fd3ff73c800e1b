#include "server/http/dispatch/access.h"

#include <string.h>
#include <strings.h>

#include "server/http/exchange/problem.h"
#include "server/http/exchange/reply.h"

#define EXPOSED_HEADERS                                                                          \
    "Server-Timing, Fractile-Run, Fractile-Engine, Fractile-Precision, Fractile-Size, "          \
    "Fractile-Iterations, Fractile-Warning, Fractile-Cache, Fractile-Next, Fractile-Differing, " \
    "Fractile-Samples, ETag, Retry-After, Location, Preference-Applied, Content-Range"

static bool list_holds(const char *list, const char *origin)
{
    while (*(list += strspn(list, ", "))) {
        size_t span = strcspn(list, ", ");
        size_t length = span - (list[span - 1] == '/');
        if (length == strlen(origin) && strncasecmp(list, origin, length) == 0)
            return true;
        list += span;
    }
    return false;
}

void access_allow_origin(struct exchange *exchange, const struct route *route)
{
    const char *list = exchange->http->options->cors_origins;
    const char *allowed = "*";
    if (!list && !(route && route->cross_origin))
        return;
    if (list && !list_holds(list, "*")) {
        reply_header(exchange, "Vary", "Origin");
        allowed = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
        if (!allowed || !list_holds(list, allowed))
            return;
    }
    reply_header(exchange, "Access-Control-Allow-Origin", "%s", allowed);
    reply_header(exchange, "Access-Control-Expose-Headers", EXPOSED_HEADERS);
    reply_header(exchange, "Timing-Allow-Origin", "%s", allowed);
}

/* Its time does not depend on how much of the secret is right. */
static bool is_secret(const char *offered, const char *secret)
{
    size_t length = strlen(secret), offered_length = strlen(offered);
    volatile unsigned char difference = length != offered_length;
    for (size_t i = 0; i < offered_length; i++)
        difference |= offered[i] ^ secret[i % length];
    return !difference;
}

static bool offers_token(const struct exchange *exchange, const char *authorization)
{
    const char *token = exchange->http->token;
    if (strncasecmp(authorization, "Bearer ", 7) == 0)
        return is_secret(authorization + 7 + strspn(authorization + 7, " "), token);

    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(exchange->connection->mhd, &password);
    bool right = password && is_secret(password, token);
    MHD_free(user);
    MHD_free(password);
    return right;
}

bool access_is_open(const struct options *options, enum audience audience)
{
    return !options->token_file || audience == AUDIENCE_ANYONE ||
           (audience == AUDIENCE_MAP && options->public_tiles) ||
           (audience == AUDIENCE_LAYERS && options->public_layers);
}

enum status access_authorise(struct exchange *exchange, struct error *err)
{
    const struct options *options = exchange->http->options;
    enum audience audience = exchange->route ? exchange->route->audience : AUDIENCE_TOKEN;
    if (!exchange->http->token || audience == AUDIENCE_ANYONE)
        return STATUS_OK;

    const char *authorization = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (authorization && offers_token(exchange, authorization))
        return STATUS_OK;
    if (access_is_open(options, audience)) {
        exchange->client = (struct client){&options->public_limits, PRIORITY_GUEST,
                                           address_hash(&exchange->address)};
        return STATUS_OK;
    }

    reply_header(exchange, "WWW-Authenticate", "Bearer realm=\"fractile\"");
    /* A browser cannot send a bearer token when it opens the viewer, but it can ask its user for a
     * password, which it then sends with the page's own requests. */
    if (audience == AUDIENCE_MAP && strcmp(exchange->route->path, "/") == 0)
        reply_header(exchange, "WWW-Authenticate", "Basic realm=\"fractile\"");
    fail(err, STATUS_INVALID, NULL, "%s: send the header \"Authorization: Bearer TOKEN\"",
         authorization ? "that is not this server's token" : "this server needs its token");
    reply_problem(exchange, MHD_HTTP_UNAUTHORIZED, err);
    return err->status;
}
