/* server/http/tiles.h: the tiles that are being rendered, and a cache of those used most lately.
 * It all belongs to the HTTP thread, so a hit takes no lock. */
#pragma once
#include "server/http/body.h"
#include "server/http/picture.h"

struct tiles;

/* One request's interest in a tile. */
struct tile_claim {
    struct tile *tile;
    struct wakeup *wakeup; /* posted when the tile has been rendered, or has failed */
    LIST_ENTRY(tile_claim) link;
};

struct tile_result {
    struct body *body;
    struct picture_facts facts;
    struct kept_reply hit;
};

struct tiles_counts {
    uint64_t hits, misses, shared; /* the last joined a render that had begun */
    uint64_t entries, bytes;
};

/* NULL if memory ran out. */
struct tiles *tiles_create(const struct service *service, struct wakeups *wakeups);

/* Every claim must have been dropped. */
void tiles_destroy(struct tiles *tiles);

/* A cached tile, good until the handler returns, or NULL. */
struct tile_result *tiles_find(struct tiles *tiles, const char *key);

/* Joins the render of this key, or starts one. Set claim->wakeup first. */
MUST_USE enum status tiles_claim(struct tiles *tiles, const char *key,
                                 const struct request *request, const struct limits *limits,
                                 struct tile_claim *claim, struct error *err);

/* STATUS_WAIT, the render's failure, or a result that lives as long as the claim. */
MUST_USE enum status tile_claim_result(const struct tile_claim *claim,
                                       const struct tile_result **out, struct error *err);

/* Dropping the last claim to an unfinished tile cancels its render. */
void tile_claim_drop(struct tile_claim *claim);

struct tiles_counts tiles_counts(const struct tiles *tiles);
