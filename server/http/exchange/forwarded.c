#include "server/http/exchange/forwarded.h"

#include <string.h>
#include <strings.h>

#include "server/request/fields.h"

enum { VALUE_SIZE = 264 }; /* for the longest host name and a port */

struct text {
    const char *start, *end;
};

/* What one proxy says of its client. */
struct hop {
    struct in6_addr address;
    struct text element; /* of a Forwarded header */
};

/* Through a list that each proxy has added its client to, so the nearest comes last. */
struct walk {
    const struct exchange *exchange;
    const char *header;
    bool standard; /* Forwarded */
    bool found;
    struct hop client;
};

/* Without spaces and quotes. Empty if it is too long. */
static const char *copy_value(struct text text, char out[VALUE_SIZE])
{
    while (text.start < text.end && strchr(" \t\"", *text.start))
        text.start++;
    while (text.start < text.end && strchr(" \t\"", text.end[-1]))
        text.end--;
    size_t length = text.end - text.start < VALUE_SIZE ? text.end - text.start : 0;
    *(char *)mempcpy(out, text.start, length) = 0;
    return out;
}

/* `name` ends in "=". No value of ours holds a comma or a semicolon, so quotes do not protect them.
 * Otherwise a client's open quote would hide what the proxy adds. */
static const char *parameter(struct text element, const char *name, char out[VALUE_SIZE])
{
    size_t length = strlen(name);
    for (const char *pair = element.start, *end; pair < element.end; pair = end + 1) {
        pair += strspn(pair, " \t");
        end = pair + strcspn(pair, ";,");
        if (strncasecmp(pair, name, length) == 0)
            return copy_value((struct text){pair + length, end}, out);
    }
    *out = 0;
    return out;
}

/* An address, which may have brackets and a port. */
static bool node_parse(char *node, struct in6_addr *out)
{
    if (address_parse(node, out))
        return true;
    bool brackets = *node == '[';
    *strchrnul(node, brackets ? ']' : ':') = 0;
    return address_parse(node + brackets, out);
}

/* The client is the nearest that is not trusted, since all before that are its own claims. One that
 * has no address, such as "unknown", stands for the peer. */
static enum MHD_Result walk_line(void *pointer, enum MHD_ValueKind kind, const char *name,
                                 const char *line)
{
    (void)kind;
    struct walk *walk = pointer;
    const struct exchange *exchange = walk->exchange;
    if (strcasecmp(name, walk->header) != 0)
        return MHD_YES;
    while (*(line += strspn(line, ", \t"))) {
        char node[VALUE_SIZE];
        struct hop hop = {exchange->connection->peer, {line, strchrnul(line, ',')}};
        if (walk->standard)
            parameter(hop.element, "for=", node);
        else
            copy_value(hop.element, node);
        if (!node_parse(node, &hop.address) || !walk->found ||
            !networks_hold(&exchange->http->options->proxies, &hop.address))
            walk->client = hop;
        walk->found = true;
        line = hop.element.end;
    }
    return MHD_YES;
}

static struct walk walk_header(const struct exchange *exchange, bool standard)
{
    struct walk walk = {exchange, standard ? "Forwarded" : "X-Forwarded-For", standard,
                        .client.address = exchange->connection->peer};
    MHD_get_connection_values(exchange->connection->mhd, MHD_HEADER_KIND, walk_line, &walk);
    return walk;
}

static bool from_proxy(const struct exchange *exchange)
{
    return networks_hold(&exchange->http->options->proxies, &exchange->connection->peer);
}

void exchange_find_address(struct exchange *exchange)
{
    exchange->address = exchange->connection->peer;
    if (!from_proxy(exchange))
        return;
    struct walk walk = walk_header(exchange, false);
    exchange->address = (walk.found ? walk : walk_header(exchange, true)).client.address;
}

/* The header's first value, which is the farthest proxy's, or else Forwarded's parameter, which may
 * be NULL. Empty if there is none. */
static const char *forwarded(const struct exchange *exchange, const char *header, const char *name,
                             char out[VALUE_SIZE])
{
    const char *list = exchange_header(exchange, header);
    if (!from_proxy(exchange) || (!list && !name))
        return "";
    return list ? copy_value((struct text){list, strchrnul(list, ',')}, out)
                : parameter(walk_header(exchange, true).client.element, name, out);
}

static bool consists_of(const char *text, const char *characters)
{
    return text && *text && strlen(text) < VALUE_SIZE && !text[strspn(text, characters)];
}

static bool is_host(const char *text)
{
    return consists_of(text, NAME_CHARACTERS ":[]");
}

static void guess_base_url(const struct exchange *exchange, struct base_url *url)
{
    char values[4][VALUE_SIZE];
    const char *scheme = forwarded(exchange, "X-Forwarded-Proto", "proto=", values[0]);
    const char *host = forwarded(exchange, "X-Forwarded-Host", "host=", values[1]);
    const char *port = forwarded(exchange, "X-Forwarded-Port", NULL, values[2]);
    const char *prefix = forwarded(exchange, "X-Forwarded-Prefix", NULL, values[3]);
    bool secure = strcasecmp(scheme, "https") == 0;
    if (!is_host(host))
        host = exchange_header(exchange, MHD_HTTP_HEADER_HOST);
    if (!is_host(host))
        host = exchange->http->url + strlen("http://");
    if (!consists_of(port, "0123456789") || strcmp(port, secure ? "443" : "80") == 0 ||
        strchr(strchr(host, ']') ?: host, ':'))
        port = "";
    if (*prefix != '/' || !consists_of(prefix, NAME_CHARACTERS "/%"))
        prefix = "";
    snprintf(url->text, sizeof url->text, "%s://%s%s%s%s", secure ? "https" : "http", host,
             *port ? ":" : "", port, prefix);
}

struct base_url exchange_base_url(const struct exchange *exchange)
{
    struct base_url url;
    const char *given = exchange->http->options->public_url;
    if (given)
        snprintf(url.text, sizeof url.text, "%s", given);
    else
        guess_base_url(exchange, &url);
    for (char *end = strchr(url.text, 0); end[-1] == '/';)
        *--end = 0;
    return url;
}
