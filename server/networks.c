#include "server/networks.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

enum { IPV4_BITS = 32, IPV6_BITS = 128, IPV4_START = 12 };

bool address_parse(const char *text, struct in6_addr *out)
{
    struct in6_addr address = {.s6_addr = {[IPV4_START - 2] = 0xff, 0xff}};
    if (inet_pton(AF_INET, text, address.s6_addr + IPV4_START) != 1 &&
        inet_pton(AF_INET6, text, &address) != 1)
        return false;
    *out = address;
    return true;
}

void address_format(const struct in6_addr *address, char out[INET6_ADDRSTRLEN])
{
    if (IN6_IS_ADDR_V4MAPPED(address))
        inet_ntop(AF_INET, address->s6_addr + IPV4_START, out, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, address, out, INET6_ADDRSTRLEN);
}

/* One household or machine has a whole /64 of IPv6. */
uint64_t address_hash(const struct in6_addr *address)
{
    return XXH3_64bits(address, sizeof *address / (IN6_IS_ADDR_V4MAPPED(address) ? 1 : 2));
}

static bool network_parse(char *text, struct network *out)
{
    const char *address = strsep(&text, "/");
    unsigned long most = strchr(address, ':') ? IPV6_BITS : IPV4_BITS;
    if (!address_parse(address, &out->address) ||
        (text && (!*text || text[strspn(text, "0123456789")])))
        return false;
    unsigned long bits = text ? strtoul(text, NULL, 10) : most;
    out->bits = IPV6_BITS - most + bits;
    return bits <= most;
}

enum status networks_parse(const char *list, const char *field, struct networks *out,
                           struct error *err)
{
    static const char separators[] = ", \t\r\n";
    struct networks networks = {0};
    for (size_t span; *(list += strspn(list, separators)); list += span) {
        char item[2 * INET6_ADDRSTRLEN];
        span = strcspn(list, separators);
        int length = snprintf(item, sizeof item, "%.*s", (int)span, list);
        if (networks.count == MAX_NETWORKS)
            return fail(err, STATUS_TOO_LARGE, field, "%s may have at most %d ranges", field,
                        MAX_NETWORKS);
        if (length >= (int)sizeof item || !network_parse(item, &networks.of[networks.count++]))
            return fail(err, STATUS_INVALID, field,
                        "%s must be addresses or ranges, such as 127.0.0.1,10.0.0.0/8,fd00::/8, "
                        "not \"%.*s\"",
                        field, length, list);
    }
    *out = networks;
    return STATUS_OK;
}

static bool network_holds(const struct network *network, const struct in6_addr *address)
{
    const uint8_t *a = network->address.s6_addr, *b = address->s6_addr;
    unsigned bytes = network->bits / 8, bits = network->bits % 8;
    return memcmp(a, b, bytes) == 0 && (!bits || (a[bytes] ^ b[bytes]) >> (8 - bits) == 0);
}

bool networks_hold(const struct networks *networks, const struct in6_addr *address)
{
    for (unsigned i = 0; i < networks->count; i++)
        if (network_holds(&networks->of[i], address))
            return true;
    return false;
}
