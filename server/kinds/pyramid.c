/* A pyramid: every tile of some zooms. Many tiles are under way at once, and they go to a spool in
 * order, from which the archive is made. */
#include <inttypes.h>
#include <string.h>

#include "render/util.h"
#include "server/kinds/kinds.h"
#include "server/pyramids/archives.h"
#include "server/request/parameters.h"
#include "server/runs/part.h"
#include "server/runs/storage.h"

/* Tiles under way, so that the others keep the engines busy while the oldest is slow. */
enum { TILES_PER_THREAD = 16, TILES_PER_DEVICE = 64, MOST_TILES = 512, RETRY_MS = 20 };

enum archive { ARCHIVE_PMTILES, ARCHIVE_MBTILES };
const char *const pyramid_archive_names[] = {"pmtiles", "mbtiles", NULL};

struct pyramid {
    struct request request; /* of whichever tile was planned last */
    char x[16], y[16];
    unsigned archive;
    const char *folder; /* in place of an archive, or NULL */
    struct tileset tiles;

    struct run_part *parts; /* a ring */
    uint32_t window, started;
    struct chunk joined; /* the pieces of one tile */
    struct checkpoint {
        uint64_t settings; /* a hash of all that decides the tiles */
        uint64_t warnings;
    } checkpoint;
};

static enum status plan_tile(const struct work *work, struct pyramid *pyramid, uint32_t number,
                             struct plan **out, struct error *err)
{
    struct view *view = &pyramid->request.view;
    struct tile_place at = tile_place(pyramid->tiles.first_id + number);
    snprintf(pyramid->x, sizeof pyramid->x, "%u", at.x);
    snprintf(pyramid->y, sizeof pyramid->y, "%u", at.y);
    view->tile_z = at.z;
    view->tile_x = pyramid->x;
    view->tile_y = pyramid->y;
    return request_plan(&pyramid->request, work->limits, out, err);
}

/* `format` may name the archive, whose tiles are then PNG. */
static enum status read_formats(struct pyramid *pyramid, const json_t *parameters,
                                struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *format = "png";
    TRY(parameter_text(parameters, "format", buffer, &format, err));
    unsigned named;
    bool of_archive = !parse_choice(format, "format", pyramid_archive_names, &named, err);
    if (!of_archive && (request_set(&pyramid->request, "format", format, err) != STATUS_OK ||
                        !tile_format_is_image(pyramid->request.encoder)))
        return fail(err, STATUS_INVALID, "format", "a pyramid's tiles are png, jpeg or webp");
    pyramid->tiles.encoder = pyramid->request.encoder;
    pyramid->archive = of_archive ? named : ARCHIVE_PMTILES;
    TRY(parameter_choice(parameters, "archive", pyramid_archive_names, &pyramid->archive, err));
    if (of_archive && named != pyramid->archive)
        return fail(err, STATUS_INVALID, "format", "format and archive name different archives");
    return STATUS_OK;
}

static enum status read_zooms(struct tileset *tiles, const json_t *parameters, struct error *err)
{
    const json_t *given = json_object_get(parameters, "maxzoom");
    if (!given || json_is_null(given))
        return fail(err, STATUS_INVALID, "maxzoom",
                    "a pyramid needs maxzoom: zoom 5 has 1,024 tiles, and each next one four times "
                    "as many");
    tiles->zooms = (struct zoom_range){0, VIEW_MAX_ZOOM};
    TRY(zoom_range_read(parameters, &tiles->zooms, err));
    if (tiles->zooms.max > PYRAMID_MAX_ZOOM)
        return fail(err, STATUS_TOO_LARGE, "maxzoom",
                    "a pyramid's maxzoom may be %d at most: to go deeper, move its tile 0/0/0 with "
                    "re, im and span",
                    PYRAMID_MAX_ZOOM);
    tiles->first_id = first_tile_id(tiles->zooms.min);
    tiles->count = first_tile_id(tiles->zooms.max + 1) - tiles->first_id;
    return STATUS_OK;
}

static enum status check_samples(const struct pyramid *pyramid, const struct limits *limits,
                                 struct error *err)
{
    const struct view *view = &pyramid->request.view;
    uint64_t side = (uint64_t)view->width * (view->samples ?: VIEW_AUTO_SAMPLES);
    uint64_t samples = side * side * pyramid->tiles.count;
    if (view->crop.width)
        return fail(err, STATUS_INVALID, "crop", "a pyramid's tiles are whole: leave crop out");
    if (limits && limits->samples && samples > limits->samples)
        return fail(err, STATUS_TOO_LARGE, "maxzoom",
                    "this server allows %" PRIu64 " samples in all (--max-samples), and the "
                    "pyramid's %u tiles have %" PRIu64 ": lower maxzoom, scale or samples",
                    limits->samples, pyramid->tiles.count, samples);
    return STATUS_OK;
}

/* `fractile` is a request that makes the same tiles. */
static json_t *metadata_json(const struct pyramid *pyramid, const struct plan *plan)
{
    const struct request *request = &pyramid->request;
    struct zoom_range zooms = pyramid->tiles.zooms;
    json_t *fields = request_given_json(request);
    json_object_del(fields, "id");
    json_object_update_new(fields, json_pack("{si si si}", "scale", request->view.width / TILE_SIDE,
                                             "minzoom", zooms.min, "maxzoom", zooms.max));
    char *text = json_to_text(fields);
    json_t *metadata = json_pack(
        "{ss ss ss ss so so so ss}", "name", request->label ?: "Fractile", "format",
        request->encoder->ending, "type", plan_is_opaque(plan) ? "baselayer" : "overlay", "bounds",
        "-180,-85.0511287,180,85.0511287", "center", json_sprintf("0,0,%u", zooms.min), "minzoom",
        json_sprintf("%u", zooms.min), "maxzoom", json_sprintf("%u", zooms.max), "fractile", text);
    free(text);
    return metadata;
}

/* The last tile has the faults of depth, and the record describes tile 0/0/0. */
static enum status describe(struct work *work, struct pyramid *pyramid, struct error *err)
{
    struct request *request = &pyramid->request;
    struct plan *plan;
    TRY(request_plan(request, work->limits, &plan, err));
    enum status status = work_describe(work, request, plan, err);
    pyramid->tiles.metadata = metadata_json(pyramid, plan);
    plan_release(plan);
    TRY(status);
    TRY(plan_tile(work, pyramid, pyramid->tiles.count - 1, &plan, err));
    plan_release(plan);

    struct tile_key key;
    request->view.default_precision = work->limits ? work->limits->default_precision : 0;
    TRY(tile_key_make(request, false, &key, err));
    pyramid->checkpoint.settings =
        XXH3_64bits_withSeed(key.text, key.etag_size, pyramid->tiles.first_id);
    free(key.text);
    return pyramid->tiles.metadata ? STATUS_OK : fail_memory(err);
}

static uint32_t choose_window(const struct service *service)
{
    uint32_t tiles = TILES_PER_THREAD * manager_engine(service->manager, 0)->workers;
    for (size_t i = 1; manager_engine(service->manager, i); i++)
        tiles += TILES_PER_DEVICE;
    /* Others need room in the queue too. */
    return MIN(tiles, service->options ? MAX(service->options->max_queue / 4, 1) : MOST_TILES);
}

static enum status read_with(struct work *work, struct pyramid *pyramid, const json_t *parameters,
                             const char *const *own_fields, struct error *err)
{
    struct request *request = &pyramid->request;
    size_t engine;
    request_init(request);
    TRY(request_set_json(request, parameters, own_fields, err));
    TRY(read_formats(pyramid, parameters, err));
    TRY(request_set_root_tile(request, parameters, err));
    TRY(read_zooms(&pyramid->tiles, parameters, err));
    TRY(check_samples(pyramid, work->limits, err));
    TRY(manager_find_engine(work->service->manager, request->engine, &engine, err));

    uint32_t count = pyramid->tiles.count;
    size_t tile_bytes = request_pixels(request) * sizeof(uint64_t); /* at worst */
    pyramid->window = choose_window(work->service);
    TRY(work_reserve(work, spool_memory(count) + pmtiles_memory(count) + 2 * tile_bytes,
                     "a pyramid of so many tiles", err));
    return describe(work, pyramid, err);
}

static enum status read_for_archive(struct work *work, void *state, const json_t *parameters,
                                    struct error *err)
{
    static const char *const own[] = {"minzoom", "maxzoom", "scale", "format", "archive", NULL};
    return read_with(work, state, parameters, own, err);
}

static enum status read_for_folder(struct work *work, void *state, const json_t *parameters,
                                   struct error *err)
{
    static const char *const own[] = {"minzoom", "maxzoom", "scale", "format", "folder", NULL};
    ((struct pyramid *)state)->folder = json_string_value(json_object_get(parameters, "folder"));
    return read_with(work, state, parameters, own, err);
}

static enum status open_spool(struct work *work, struct pyramid *pyramid, struct error *err)
{
    struct spool *spool = &pyramid->tiles.spool;
    const char *folder;
    TRY(work_folder(work, &folder, err));
    TRY(spool_open(spool, folder, pyramid->tiles.count, err));
    struct chunk resumed = work_resumed(work);
    const struct checkpoint *last = resumed.data;
    if (resumed.size == sizeof *last && last->settings == pyramid->checkpoint.settings) {
        pyramid->checkpoint = *last;
        while (spool_recover(spool))
            TRY(work_check(work, err));
    }
    pyramid->started = spool->count;
    return spool_trim(spool, err);
}

static struct run_part *part_of(const struct pyramid *pyramid, uint32_t number)
{
    return &pyramid->parts[number % pyramid->window];
}

static enum status start_tile(struct work *work, struct pyramid *pyramid, struct error *err)
{
    struct plan *plan;
    TRY(plan_tile(work, pyramid, pyramid->started, &plan, err));
    struct job_params job = request_job_params(&pyramid->request, plan, NULL);
    job.saved_text = NULL; /* which would make every tile differ */
    job.reuse = REUSE_NEVER;
    /* Urgent tiles can share a device's launches. A job's still come after a map's, but those of a
     * request that waits would not. */
    job.urgent = work->stored || !work->service->options;
    job.one_of_many = pyramid->tiles.count - pyramid->started > pyramid->window / TILES_PER_THREAD;
    pyramid->checkpoint.warnings |= plan_warnings(plan);
    struct run_part *part = part_of(pyramid, pyramid->started);
    enum status status = part_start(part, work, &job, NULL, NULL, err);
    part->awaited = false;
    plan_release(plan);
    pyramid->started += status == STATUS_OK;
    return status;
}

/* A full queue or memory delays a pyramid, and does not end it. */
static enum status start_tiles(struct work *work, struct pyramid *pyramid, struct error *err)
{
    uint32_t done = pyramid->tiles.spool.count;
    while (pyramid->started < MIN(done + pyramid->window, pyramid->tiles.count)) {
        enum status status = start_tile(work, pyramid, err);
        if (status != STATUS_OK && pyramid->started > done)
            break; /* a lasting fault comes again when this tile is the oldest */
        TRY(status == STATUS_BUSY ? work_wait(work, RETRY_MS, err) : status);
    }
    return STATUS_OK;
}

static enum status store_tile(struct pyramid *pyramid, struct run_part *part, struct error *err)
{
    struct chunk *joined = &pyramid->joined;
    for (size_t total = 0, size;; total += size) {
        const void *data;
        TRY(part_next(part, &data, &size, err));
        if (size == 0)
            return spool_add(&pyramid->tiles.spool, joined->data, total, err);
        if (total + size > joined->size) {
            void *larger = realloc(joined->data, total + size);
            if (!larger)
                return fail_memory(err);
            *joined = (struct chunk){larger, .size = total + size};
        }
        memcpy((char *)joined->data + total, data, size);
    }
}

static enum status finish_tile(struct work *work, struct pyramid *pyramid, struct error *err)
{
    const struct spool *spool = &pyramid->tiles.spool;
    struct run_part *part = part_of(pyramid, spool->count);
    struct run_record record;
    TRY(store_tile(pyramid, part, err));
    run_record(&part->watcher, &record);
    pyramid->checkpoint.warnings |= record.warnings;
    work_progress(work, (double)spool->count / pyramid->tiles.count, 0);
    part_free(part);
    TRY(work_check_size(work, spool->bytes, err));
    return work_checkpoint(work, &pyramid->checkpoint, sizeof pyramid->checkpoint, err);
}

/* To be woken for each would cost a good part of what a quick tile does. So it sleeps until the
 * middle one of those under way has ended too, unless that is slow. */
static enum status await_tiles(struct work *work, struct pyramid *pyramid, struct error *err)
{
    uint32_t oldest = pyramid->tiles.spool.count;
    struct run_part *part = part_of(pyramid, oldest + (pyramid->started - oldest) / 2);
    part->awaited = true;
    if (part_has_ended(part))
        part = part_of(pyramid, oldest);
    part->awaited = true;
    return part_has_ended(part) ? STATUS_OK : work_wait(work, RETRY_MS, err);
}

static enum status perform(struct work *work, void *state, struct error *err)
{
    struct pyramid *pyramid = state;
    struct tileset *tiles = &pyramid->tiles;
    if (!(pyramid->parts = calloc(pyramid->window, sizeof *pyramid->parts)))
        return fail_memory(err);
    work_progress(work, 0, 0);
    TRY(open_spool(work, pyramid, err));
    while (tiles->spool.count < tiles->count) {
        TRY(start_tiles(work, pyramid, err));
        TRY(part_has_ended(part_of(pyramid, tiles->spool.count)) ? finish_tile(work, pyramid, err)
                                                                 : await_tiles(work, pyramid, err));
    }
    for (size_t i = 0; warning_names[i]; i++)
        if (pyramid->checkpoint.warnings >> i & 1)
            work_add_fact(work, "Warning", "%s", warning_names[i]);
    if (pyramid->folder)
        return write_tile_folder(work, tiles, pyramid->folder, err);
    return (pyramid->archive == ARCHIVE_PMTILES ? write_pmtiles : write_mbtiles)(work, tiles, err);
}

static void clear(void *state)
{
    struct pyramid *pyramid = state;
    for (uint32_t i = 0; pyramid->parts && i < pyramid->window; i++)
        part_free(&pyramid->parts[i]);
    free(pyramid->parts);
    chunk_free(&pyramid->joined);
    spool_close(&pyramid->tiles.spool);
    json_decref(pyramid->tiles.metadata);
    request_free(&pyramid->request);
}

const struct run_kind pyramid_kind = {
    .name = "pyramid",
    .advice = "send it with Prefer: respond-async, or lower maxzoom",
    .state_size = sizeof(struct pyramid),
    .read = read_for_archive,
    .perform = perform,
    .clear = clear,
};

const struct run_kind pyramid_folder_kind = {
    .name = "pyramid",
    .advice = "lower maxzoom",
    .state_size = sizeof(struct pyramid),
    .read = read_for_folder,
    .perform = perform,
    .clear = clear,
};
