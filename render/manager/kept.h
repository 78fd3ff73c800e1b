/* render/manager/kept.h: the samples of recent pictures, which another job can colour anew. They
 * give way to any other use of the memory budget. Every function may be called from any thread,
 * with or without the manager's lock. */
#pragma once
#include <pthread.h>

#include "render/manager/job_params.h"
#include "render/manager/job_report.h"
#include "render/memory.h"

/* What a job asks of the cache. */
struct kept_key {
    uint64_t engine;       /* that was asked for, which must have made the samples */
    XXH128_hash_t samples; /* and the engine */
    uint64_t colours;      /* and the format */
    unsigned channels;
    enum reuse reuse;
};

struct kept_samples {
    struct planes planes; /* of the whole crop */
    /* Of the job that made them. */
    char engine[sizeof((struct job_report *)0)->engine];
    char device[sizeof((struct job_report *)0)->device];

    /* The rest is the cache's own. */
    TAILQ_ENTRY(kept_samples) link;
    struct kept_key key;
    struct reservation reservation;
    unsigned users;
    bool complete;
    double used_ms;
};

struct kept_cache {
    pthread_mutex_t lock;
    TAILQ_HEAD(, kept_samples) entries; /* the least recently used first */
    size_t bytes[REUSE_COUNT];
    struct reclaimer reclaimer;
};

void kept_cache_init(struct kept_cache *cache);
/* Every entry must have been released. */
void kept_cache_destroy(struct kept_cache *cache);

/* The key of a provisional plan is complete only once it has been given the settled one. */
struct kept_key kept_key_of(const struct job_params *params);
void kept_key_set_plan(struct kept_key *key, const struct plan *plan,
                       const struct encoder *encoder);

/* Samples that serve, or NULL. The caller releases them. */
struct kept_samples *kept_find(struct kept_cache *cache, const struct kept_key *key);

/* Room for a plan's samples, which the caller fills and releases. NULL if there is none. */
struct kept_samples *kept_create(struct kept_cache *cache, const struct kept_key *key,
                                 const struct plan *plan);
/* Lets others find them. */
void kept_complete(struct kept_cache *cache, struct kept_samples *samples,
                   const struct job_report *maker);

/* Releasing NULL does nothing. */
void kept_release(struct kept_cache *cache, struct kept_samples *samples);
