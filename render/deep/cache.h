/* render/deep/cache.h: one reference for each site, however many plans want it. The work done so
 * far is kept in the reference, so whoever still wants it carries on where another left off.
 * Every function may be called from any thread. */
#pragma once
#include "render/deep/reference.h"

enum {
    CACHE_IDLE_ENTRIES = 64, /* kept for plans to come */
    CACHE_IDLE_MB = 512,
    CACHE_TOTAL_MB = 4096, /* of all references, in use or not */
};

struct cache_entry;

/* Takes over the site. A shared reference may have other users, and outlive them; any other is the
 * caller's alone. The caller gives the entry back with cache_release(). NULL if memory ran out. */
struct cache_entry *cache_acquire(struct site *site, bool shared);
void cache_release(struct cache_entry *entry);

/* As a method's prepare(). STATUS_BUSY: references take CACHE_TOTAL_MB already. */
MUST_USE enum status cache_prepare(struct cache_entry *entry, uint32_t budget_us, double *progress,
                                   struct error *err);

/* NULL until it is complete, and constant from then on. */
const struct reference *cache_reference(const struct cache_entry *entry);

/* Never 0, and never the same for two entries. */
uint64_t cache_serial(const struct cache_entry *entry);

/* Frees the references that no plan uses. */
void cache_drop_idle(void);
