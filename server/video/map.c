#include "server/video/map.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "render/util.h"
#include "server/runs/storage.h"
#include "server/video/row_file.h"

enum { STRIPS_UNDER_WAY = 2, RETRY_MS = 20 };

struct map_strip {
    struct row_range rows;
    int64_t next; /* the first row that the frames do not have */
    struct run_part part;
    struct row_file file;
};

/* One level's strips. They begin at the same rows wherever the run does, so they have the same
 * plans and the same pixels. */
struct supply {
    struct map_strip strips[STRIPS_UNDER_WAY];
    size_t started, finished;
    int64_t planned;   /* the end of the last strip */
    int64_t forgotten; /* the end of the last that has no file any more */
};

struct zoom_map {
    struct work *work;
    const struct request *request;
    const struct zoom *zoom;
    const char *folder; /* NULL unless the run is stored */
    struct supply supplies[RESAMPLE_MAX_LEVELS];
};

struct strip_path {
    char text[PATH_MAX + 64];
};

static struct strip_path path_of(const struct zoom_map *map, size_t level, struct row_range rows)
{
    struct strip_path path;
    snprintf(path.text, sizeof path.text, "%s/level-%zu-row%+" PRId64, map->folder, level,
             rows.first);
    return path;
}

static size_t row_bytes(const struct zoom_map *map, size_t level)
{
    return map->zoom->levels[level].columns * sizeof(uint32_t);
}

void zoom_map_forget(struct zoom_map *map, uint32_t frame)
{
    for (size_t level = 0; map->folder && level < map->zoom->level_count; level++) {
        int64_t *forgotten = &map->supplies[level].forgotten;
        for (;;) {
            struct row_range rows = zoom_next_strip(map->zoom, level, *forgotten);
            if (rows.end > zoom_rows_needed(map->zoom, level, frame).first)
                break;
            unlink(path_of(map, level, rows).text);
            *forgotten = rows.end;
        }
    }
}

enum status zoom_map_create(struct work *work, const struct request *request,
                            const struct zoom *zoom, uint32_t first, struct zoom_map **out,
                            struct error *err)
{
    const char *folder = NULL;
    if (work->stored)
        TRY(work_folder(work, &folder, err));
    struct zoom_map *map = malloc(sizeof *map);
    if (!map)
        return fail_memory(err);
    *map = (struct zoom_map){work, request, zoom, .folder = folder};
    for (size_t level = 0; level < zoom->level_count; level++)
        map->supplies[level].forgotten = INT64_MIN;
    zoom_map_forget(map, first);
    for (size_t level = 0; level < zoom->level_count; level++)
        map->supplies[level].planned = map->supplies[level].forgotten;
    *out = map;
    return STATUS_OK;
}

static void free_strip(struct map_strip *strip)
{
    part_free(&strip->part);
    row_file_close(&strip->file);
}

void zoom_map_destroy(struct zoom_map *map)
{
    for (size_t level = 0; map && level < map->zoom->level_count; level++)
        for (size_t i = 0; i < STRIPS_UNDER_WAY; i++)
            free_strip(&map->supplies[level].strips[i]);
    free(map);
}

/* Starts on the rows that the strip's file lacks. */
static enum status render_strip(struct zoom_map *map, size_t level, struct map_strip *strip,
                                struct error *err)
{
    if (strip->rows.first + strip->file.rows >= strip->rows.end)
        return STATUS_OK;
    struct plan *plan;
    TRY(zoom_plan_strip(map->zoom, map->request->plan, level, strip->rows, strip->file.rows, &plan,
                        err));
    struct job_params job = request_job_params(map->request, plan, NULL);
    job.stream = job.resumable = map->folder != NULL;
    enum status status = part_start(&strip->part, map->work, &job, NULL, NULL, err);
    plan_release(plan);
    return status;
}

static enum status start_strip(struct zoom_map *map, size_t level, struct error *err)
{
    struct supply *supply = &map->supplies[level];
    struct map_strip *strip = &supply->strips[supply->started % STRIPS_UNDER_WAY];
    struct row_range rows = zoom_next_strip(map->zoom, level, supply->planned);
    if (rows.first == rows.end)
        return STATUS_OK;
    free_strip(strip);
    strip->rows = rows;
    strip->next = rows.first;
    if (map->folder)
        TRY(row_file_open(&strip->file, path_of(map, level, rows).text, row_bytes(map, level),
                          err));
    TRY(render_strip(map, level, strip, err));
    supply->planned = rows.end;
    supply->started++;
    return STATUS_OK;
}

/* A full queue delays a video, and does not end it. */
static enum status start_strips(struct zoom_map *map, size_t under_way, struct error *err)
{
    for (size_t level = 0; level < map->zoom->level_count; level++) {
        const struct supply *supply = &map->supplies[level];
        enum status status = supply->started - supply->finished < under_way
                                 ? start_strip(map, level, err)
                                 : STATUS_OK;
        if (status != STATUS_BUSY)
            TRY(status);
    }
    return STATUS_OK;
}

static enum status store_strip(struct map_strip *strip, struct error *err)
{
    while (strip->part.watcher.run) {
        const void *data;
        size_t size;
        enum status status = run_read(&strip->part.watcher, &data, &size, err);
        if (status != STATUS_OK)
            return status == STATUS_WAIT ? STATUS_OK : status;
        if (size == 0)
            part_free(&strip->part);
        TRY(row_file_append(&strip->file, data, size, err));
    }
    return STATUS_OK;
}

/* Moves all the rows that have been rendered to their files. */
static enum status store_strips(struct zoom_map *map, struct error *err)
{
    for (size_t level = 0; map->folder && level < map->zoom->level_count; level++)
        for (size_t i = 0; i < STRIPS_UNDER_WAY; i++)
            TRY(store_strip(&map->supplies[level].strips[i], err));
    return STATUS_OK;
}

static enum status read_row(struct zoom_map *map, size_t level, struct map_strip *strip, void *out,
                            struct error *err)
{
    if (!map->folder)
        return part_read(&strip->part, out, row_bytes(map, level), err);
    uint32_t row = (uint32_t)(strip->next - strip->rows.first);
    while (row >= strip->file.rows) {
        TRY(work_wait(map->work, INFINITY, err));
        TRY(store_strips(map, err));
    }
    return row_file_read(&strip->file, row, out, err);
}

static enum status fill_level(struct zoom_map *map, struct frames *frames, size_t level,
                              int64_t end, struct error *err)
{
    struct supply *supply = &map->supplies[level];
    while (supply->finished < supply->started || supply->planned < end) {
        if (supply->finished == supply->started) {
            enum status status = start_strip(map, level, err);
            TRY(status == STATUS_BUSY ? work_wait(map->work, RETRY_MS, err) : status);
            TRY(store_strips(map, err));
            continue;
        }
        struct map_strip *strip = &supply->strips[supply->finished % STRIPS_UNDER_WAY];
        for (; strip->next < strip->rows.end; strip->next++) {
            if (strip->next >= end)
                return STATUS_OK;
            TRY(read_row(map, level, strip, frames_row(frames, level, strip->next), err));
        }
        free_strip(strip);
        supply->finished++;
    }
    return STATUS_OK;
}

enum status zoom_map_fill(struct zoom_map *map, struct frames *frames, uint32_t frame,
                          struct error *err)
{
    for (size_t under_way = 1; under_way <= STRIPS_UNDER_WAY; under_way++)
        TRY(start_strips(map, under_way, err));
    TRY(store_strips(map, err));
    for (size_t level = 0; level < map->zoom->level_count; level++)
        TRY(fill_level(map, frames, level, zoom_rows_needed(map->zoom, level, frame).end, err));
    return STATUS_OK;
}
