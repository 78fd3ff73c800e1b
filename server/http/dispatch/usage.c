#include "server/http/dispatch/usage.h"

static double used_ms(const struct usage *usage, double now)
{
    return now < usage->ends_ms ? usage->used_ms : -1;
}

struct usage *usage_find(struct usage_table *table, uint64_t address, double now)
{
    struct usage *set = table->sets[address % USAGE_SETS], *least = set;
    for (struct usage *usage = set; usage < set + USAGE_WAYS; usage++) {
        if (usage->address == address && now < usage->ends_ms)
            return usage;
        if (used_ms(usage, now) < used_ms(least, now))
            least = usage;
    }
    *least = (struct usage){address, .ends_ms = now + USAGE_MINUTE_MS};
    return least;
}
