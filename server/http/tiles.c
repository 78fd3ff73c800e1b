#include "server/http/tiles.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A tile lives while it is claimed or in the index. One in the index is rendering, or cached. */
struct tile {
    const char *key; /* first, so that a pointer to a key can stand for a tile in a search */
    struct tiles *tiles;
    bool indexed;
    struct run *run; /* until it ends */
    struct wakeup ended;
    struct error *error; /* of a render that failed, if there was memory to keep it */
    struct tile_result result;
    uint64_t cached_bytes; /* 0 unless it is cached */
    LIST_HEAD(, tile_claim) claims;
    TAILQ_ENTRY(tile) link;
    char key_text[];
};

struct tiles {
    const struct service *service;
    struct wakeups *wakeups;
    void *index;               /* a tree of tsearch() */
    TAILQ_HEAD(, tile) cached; /* the next to go is first */
    uint64_t limit_bytes;
    struct tiles_counts counts;
};

enum { OVERHEAD_BYTES = 3072 }; /* of a cached tile, most of it the kept reply */

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct tile *find(const struct tiles *tiles, const char *key)
{
    struct tile **found = tfind(&key, &tiles->index, compare_keys);
    return found ? *found : NULL;
}

/* Takes the tile out of the index, and frees it unless it is claimed. */
static void forget(struct tile *tile)
{
    struct tiles *tiles = tile->tiles;
    if (tile->indexed)
        tdelete(tile, &tiles->index, compare_keys);
    tile->indexed = false;
    if (tile->cached_bytes) {
        TAILQ_REMOVE(&tiles->cached, tile, link);
        tiles->counts.entries--;
        tiles->counts.bytes -= tile->cached_bytes;
        tile->cached_bytes = 0;
    }
    if (!LIST_EMPTY(&tile->claims))
        return;
    run_finish(tile->run);
    wakeup_withdraw(&tile->ended);
    kept_reply_free(&tile->result.hit);
    body_release(tile->result.body);
    free(tile->error);
    free(tile);
}

static void shrink_to(struct tiles *tiles, uint64_t bytes)
{
    for (struct tile *tile = TAILQ_FIRST(&tiles->cached), *next; tiles->counts.bytes > bytes;
         tile = next) {
        next = TAILQ_NEXT(tile, link);
        forget(tile);
    }
}

static bool cache(struct tile *tile)
{
    struct tiles *tiles = tile->tiles;
    uint64_t bytes = tile->result.body->size + strlen(tile->key) + sizeof *tile + OVERHEAD_BYTES;
    if (!tile->indexed || bytes > tiles->limit_bytes)
        return false;
    shrink_to(tiles, tiles->limit_bytes - bytes);
    tile->cached_bytes = bytes;
    TAILQ_INSERT_TAIL(&tiles->cached, tile, link);
    tiles->counts.entries++;
    tiles->counts.bytes += bytes;
    return true;
}

static void collect(void *pointer)
{
    struct tile *tile = pointer;
    if (!tile->run || !run_ended(tile->run))
        return;
    struct error err;
    bool rendered = body_from_job(run_job(tile->run), &tile->result.body, &err) == STATUS_OK;
    if (!rendered && (tile->error = malloc(sizeof err)))
        *tile->error = err;
    picture_describe(tile->run, &tile->result.facts);
    run_finish(tile->run);
    tile->run = NULL;

    for (struct tile_claim *claim = LIST_FIRST(&tile->claims); claim;
         claim = LIST_NEXT(claim, link))
        wakeup_post(claim->wakeup);
    if (!rendered || !cache(tile))
        forget(tile);
}

static enum status start(struct tiles *tiles, const char *key, const struct request *request,
                         const struct limits *limits, struct tile **out, struct error *err)
{
    size_t key_size = strlen(key) + 1;
    struct tile *tile = calloc(1, sizeof *tile + key_size);
    if (!tile)
        return fail_memory(err);
    tile->key = memcpy(tile->key_text, key, key_size);
    tile->tiles = tiles;
    tile->ended = (struct wakeup){.queue = tiles->wakeups, .call = collect, .context = tile};
    enum status status = run_picture(tiles->service->runs, request, limits, wakeup_post,
                                     &tile->ended, &tile->run, err);
    if (status != STATUS_OK) {
        free(tile);
        return status;
    }
    /* A run that its client named is that client's alone, to watch and to cancel. */
    tile->indexed = !request->id && tsearch(tile, &tiles->index, compare_keys);
    *out = tile;
    return STATUS_OK;
}

struct tile_result *tiles_find(struct tiles *tiles, const char *key)
{
    struct tile *tile = find(tiles, key);
    if (!tile || tile->run)
        return NULL;
    TAILQ_REMOVE(&tiles->cached, tile, link);
    TAILQ_INSERT_TAIL(&tiles->cached, tile, link);
    tiles->counts.hits++;
    return &tile->result;
}

enum status tiles_claim(struct tiles *tiles, const char *key, const struct request *request,
                        const struct limits *limits, struct tile_claim *claim, struct error *err)
{
    struct tile *tile = find(tiles, key);
    if (tile) {
        tiles->counts.shared++;
    } else {
        TRY(start(tiles, key, request, limits, &tile, err));
        tiles->counts.misses++;
    }
    claim->tile = tile;
    LIST_INSERT_HEAD(&tile->claims, claim, link);
    return STATUS_OK;
}

enum status tile_claim_result(const struct tile_claim *claim, const struct tile_result **out,
                              struct error *err)
{
    const struct tile *tile = claim->tile;
    if (tile->run)
        return STATUS_WAIT;
    if (tile->error) {
        *err = *tile->error;
        return err->status;
    }
    *out = &tile->result;
    return tile->result.body ? STATUS_OK : fail_memory(err);
}

void tile_claim_drop(struct tile_claim *claim)
{
    struct tile *tile = claim->tile;
    if (!tile)
        return;
    LIST_REMOVE(claim, link);
    if (LIST_EMPTY(&tile->claims) && !tile->cached_bytes)
        forget(tile);
}

struct tiles *tiles_create(const struct service *service, struct wakeups *wakeups)
{
    struct tiles *tiles = calloc(1, sizeof *tiles);
    if (!tiles)
        return NULL;
    tiles->service = service;
    tiles->wakeups = wakeups;
    tiles->limit_bytes = (uint64_t)service->options->cache_mb << 20;
    TAILQ_INIT(&tiles->cached);
    return tiles;
}

void tiles_destroy(struct tiles *tiles)
{
    if (tiles)
        shrink_to(tiles, 0);
    free(tiles);
}

struct tiles_counts tiles_counts(const struct tiles *tiles)
{
    return tiles->counts;
}
