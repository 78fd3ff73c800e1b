#include "render/manager/kept.h"

#include <assert.h>
#include <string.h>

#include "render/util.h"

enum { KEPT_MS = 10 * 60 * 1000, USUAL_BUDGET_MB = 2048 };

/* Pictures and tiles each have a share of the budget, so that neither pushes the other out. */
static size_t room_for(enum reuse reuse)
{
    size_t budget = memory_limit() == SIZE_MAX ? (size_t)USUAL_BUDGET_MB << 20 : memory_limit();
    return reuse == REUSE_ALWAYS ? budget / 2 : budget / 16;
}

static void drop(struct kept_cache *cache, struct kept_samples *samples)
{
    TAILQ_REMOVE(&cache->entries, samples, link);
    cache->bytes[samples->key.reuse] -= samples->reservation.bytes;
    reservation_release(&samples->reservation);
    free(samples->planes.count);
    free(samples);
}

/* Drops entries that are too old, and then the oldest of this kind until `bytes` are freed.
 * REUSE_NEVER is either kind. Returns how many were. */
static size_t evict(struct kept_cache *cache, enum reuse kind, size_t bytes)
{
    size_t freed = 0;
    double stale_ms = now_ms() - KEPT_MS;
    for (struct kept_samples *at = TAILQ_FIRST(&cache->entries), *next;
         at && (freed < bytes || at->used_ms < stale_ms); at = next) {
        next = TAILQ_NEXT(at, link);
        bool of_kind = kind == REUSE_NEVER || at->key.reuse == kind;
        if (at->users == 0 && (of_kind || at->used_ms < stale_ms)) {
            freed += of_kind ? at->reservation.bytes : 0;
            drop(cache, at);
        }
    }
    return freed;
}

static bool reclaim(void *opaque, size_t bytes)
{
    struct kept_cache *cache = opaque;
    pthread_mutex_lock(&cache->lock);
    size_t freed = evict(cache, REUSE_NEVER, bytes);
    pthread_mutex_unlock(&cache->lock);
    return freed > 0;
}

void kept_cache_init(struct kept_cache *cache)
{
    *cache = (struct kept_cache){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .reclaimer = {.reclaim = reclaim, .cache = cache}};
    TAILQ_INIT(&cache->entries);
    memory_add_reclaimer(&cache->reclaimer);
}

void kept_cache_destroy(struct kept_cache *cache)
{
    memory_remove_reclaimer(&cache->reclaimer);
    evict(cache, REUSE_NEVER, SIZE_MAX);
    assert(TAILQ_EMPTY(&cache->entries));
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, seed);
}

struct kept_key kept_key_of(const struct job_params *params)
{
    const struct plan *plan = params->plan;
    if (params->reuse == REUSE_NEVER || plan->view.timed || plan->adaptive ||
        params->checkpoint.data)
        return (struct kept_key){.reuse = REUSE_NEVER};
    struct kept_key key = {.engine = hash_text(params->engine ?: "auto", 0),
                           .reuse = params->reuse};
    if (!plan->provisional)
        kept_key_set_plan(&key, plan, params->encoder);
    return key;
}

void kept_key_set_plan(struct kept_key *key, const struct plan *plan, const struct encoder *encoder)
{
    if (key->reuse == REUSE_NEVER)
        return;
    key->samples = plan_samples_key(plan);
    key->samples.low64 ^= key->engine;
    key->colours = hash_text(plan->view.color, hash_text(encoder->name, 0));
    key->colours = XXH3_64bits_withSeed(&plan->shading, sizeof plan->shading, key->colours);
    key->colours = XXH3_64bits_withSeed(&plan->palette, sizeof plan->palette, key->colours);
    key->channels = output_layout(plan, encoder->input).channels;
}

static bool has_samples_for(const struct kept_samples *samples, const struct kept_key *key)
{
    return XXH128_isEqual(samples->key.samples, key->samples) && samples->complete &&
           (key->channels & ~samples->key.channels) == 0;
}

static void mark_used(struct kept_cache *cache, struct kept_samples *samples)
{
    samples->used_ms = now_ms();
    TAILQ_INSERT_TAIL(&cache->entries, samples, link);
}

struct kept_samples *kept_find(struct kept_cache *cache, const struct kept_key *key)
{
    if (key->reuse == REUSE_NEVER)
        return NULL;
    pthread_mutex_lock(&cache->lock);
    struct kept_samples *samples = TAILQ_FIRST(&cache->entries);
    while (samples && !has_samples_for(samples, key))
        samples = TAILQ_NEXT(samples, link);
    if (samples && key->reuse == REUSE_RECOLOURED && key->colours == samples->key.colours) {
        if (samples->users == 0)
            drop(cache, samples); /* the job will make them again */
        samples = NULL;
    } else if (samples) {
        samples->users++;
        TAILQ_REMOVE(&cache->entries, samples, link);
        mark_used(cache, samples);
    }
    pthread_mutex_unlock(&cache->lock);
    return samples;
}

/* Counts so many bytes against the kind's share, if that has room for them. */
static bool claim_room(struct kept_cache *cache, enum reuse kind, size_t bytes)
{
    size_t room = room_for(kind);
    if (bytes > room)
        return false;
    pthread_mutex_lock(&cache->lock);
    evict(cache, kind, MAX(cache->bytes[kind] + bytes, room) - room);
    bool fits = cache->bytes[kind] + bytes <= room;
    cache->bytes[kind] += fits ? bytes : 0;
    pthread_mutex_unlock(&cache->lock);
    return fits;
}

struct kept_samples *kept_create(struct kept_cache *cache, const struct kept_key *key,
                                 const struct plan *plan)
{
    const struct view *view = &plan->view;
    uint32_t width = view->crop.width * view->samples, height = view->crop.height * view->samples;
    size_t bytes = sizeof(uint32_t) * width * height * (1 + __builtin_popcount(key->channels));
    if (key->reuse == REUSE_NEVER || !claim_room(cache, key->reuse, bytes))
        return NULL;

    /* Without the lock, since the budget may call reclaim(). */
    struct kept_samples *samples = calloc(1, sizeof *samples);
    struct error err;
    uint32_t *words = NULL;
    if (samples && reservation_set(&samples->reservation, bytes, "samples", &err) == STATUS_OK &&
        !(words = malloc(bytes)))
        reservation_release(&samples->reservation);

    pthread_mutex_lock(&cache->lock);
    if (words) {
        samples->planes = planes_at(words, key->channels, width, height);
        samples->key = *key;
        samples->users = 1;
        mark_used(cache, samples);
    } else {
        cache->bytes[key->reuse] -= bytes;
        free(samples);
    }
    pthread_mutex_unlock(&cache->lock);
    return words ? samples : NULL;
}

void kept_complete(struct kept_cache *cache, struct kept_samples *samples,
                   const struct job_report *maker)
{
    pthread_mutex_lock(&cache->lock);
    memcpy(samples->engine, maker->engine, sizeof samples->engine);
    memcpy(samples->device, maker->device, sizeof samples->device);
    samples->complete = true;
    TAILQ_REMOVE(&cache->entries, samples, link);
    mark_used(cache, samples);
    pthread_mutex_unlock(&cache->lock);
}

void kept_release(struct kept_cache *cache, struct kept_samples *samples)
{
    if (!samples)
        return;
    pthread_mutex_lock(&cache->lock);
    if (--samples->users == 0 && !samples->complete)
        drop(cache, samples);
    pthread_mutex_unlock(&cache->lock);
}
