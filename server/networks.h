/* server/networks.h: IP addresses, and ranges of them in CIDR notation. */
#pragma once
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "render/error.h"

enum { MAX_NETWORKS = 128 };

/* Throughout, an IPv4 address is the IPv6 address that maps it. */
struct networks {
    unsigned count;
    struct network {
        struct in6_addr address;
        unsigned bits;
    } of[MAX_NETWORKS];
};

/* A bare address of either kind. */
bool address_parse(const char *text, struct in6_addr *out);
void address_format(const struct in6_addr *address, char out[INET6_ADDRSTRLEN]);

/* The same for all of one client's addresses. */
uint64_t address_hash(const struct in6_addr *address);

/* From a list such as "10.0.0.0/8, ::1". */
MUST_USE enum status networks_parse(const char *list, const char *field, struct networks *out,
                                    struct error *err);
bool networks_hold(const struct networks *networks, const struct in6_addr *address);
