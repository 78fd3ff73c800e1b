/* server/history/timestamp.h: a moment as people type it in a query. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* RFC 3339, such as 2026-12-25T12:00:00.123+01:00, as microseconds since 1970. The seconds, the
 * time or the offset may be left out, and no offset means UTC. A space may stand for the T, and for
 * the +, which a query turns into one. */
bool timestamp_parse(const char *text, int64_t *unix_us);
