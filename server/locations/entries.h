/* server/locations/entries.h: files of many entries, each `name { ... }`, with comments after `;`.
 */
#pragma once
#include "server/locations/reading.h"

struct entry {
    const char *name;
    char *body; /* without comments */
    unsigned line;
    bool closed;
};

/* Lists the entries in the answer, and has the one that was asked for read. */
void read_chosen_entry(struct reading *reading, char *text,
                       void (*read_entry)(struct reading *, const struct entry *));
