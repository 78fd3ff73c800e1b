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

/* How much of a refusal's detail comes before any list of entries that was added to it. */
size_t length_before_entries(const char *detail);

/* Lists the entries in the answer, and has the one that was asked for read. */
void read_chosen_entry(struct reading *reading, char *text,
                       void (*read_entry)(struct reading *, const struct entry *));
