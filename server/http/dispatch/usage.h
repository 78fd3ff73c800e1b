/* server/http/dispatch/usage.h: what each address has used in its current minute, in a table of
 * fixed size. An address's minute starts when it first comes, or comes again. */
#pragma once
#include <stdint.h>

enum { USAGE_MINUTE_MS = 60000, USAGE_SETS = 8192, USAGE_WAYS = 8 };

struct usage {
    uint64_t address; /* a hash */
    double ends_ms, used_ms;
    unsigned refusals;
};

/* Starts as zeroes. */
struct usage_table {
    struct usage sets[USAGE_SETS][USAGE_WAYS];
};

/* Good until the next call. Where there is no room, whoever has used least is forgotten, so a crowd
 * of new addresses cannot free a heavy user. */
struct usage *usage_find(struct usage_table *table, uint64_t address, double now);
