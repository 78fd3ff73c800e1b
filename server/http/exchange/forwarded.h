/* server/http/exchange/forwarded.h: who sent a request and to which URL, as seen from beyond any
 * proxies. Only the peers of --trusted-proxies are believed. Their X-Forwarded-* headers beat
 * Forwarded (RFC 7239), which most proxies pass on as the client wrote it. */
#pragma once
#include "server/http/exchange/exchange.h"

/* Sets exchange->address, once the headers have come. */
void exchange_find_address(struct exchange *exchange);

/* What precedes /v1 in a link. */
struct base_url {
    char text[MAX_BASE_URL_SIZE];
};
struct base_url exchange_base_url(const struct exchange *exchange);
