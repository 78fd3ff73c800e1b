/* MBTiles 1.3: an SQLite database, whose `tiles` may be a view, so that equal tiles share a row. */
#include <unistd.h>

#include <sqlite3.h>

#include "server/pyramids/archives.h"
#include "server/runs/storage.h"

/* It is made anew if the run is interrupted, so it needs no journal. */
static const char schema[] =
    "PRAGMA application_id = 0x4d504258; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
    "BEGIN;"
    "CREATE TABLE metadata (name TEXT PRIMARY KEY, value TEXT);"
    "CREATE TABLE images (tile_id INTEGER PRIMARY KEY, tile_data BLOB);"
    "CREATE TABLE map (zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_id INTEGER,"
    " PRIMARY KEY (zoom_level, tile_column, tile_row)) WITHOUT ROWID;"
    "CREATE VIEW tiles AS SELECT zoom_level, tile_column, tile_row, tile_data"
    " FROM map JOIN images USING (tile_id);";

struct database {
    sqlite3 *db;
    sqlite3_stmt *metadata, *image, *place;
};

static enum status check(int code, struct error *err)
{
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return STATUS_OK;
    return fail(err, STATUS_FAILED, NULL, "cannot store the run's output: %s",
                sqlite3_errstr(code));
}

static enum status insert(sqlite3_stmt *statement, struct error *err)
{
    int code = sqlite3_step(statement);
    sqlite3_reset(statement);
    return check(code, err);
}

static enum status create(struct database *out, const char *path, struct error *err)
{
    unlink(path);
    TRY(check(sqlite3_open(path, &out->db), err));
    sqlite3 *db = out->db;
    return check(
        sqlite3_exec(db, schema, NULL, NULL, NULL)
            ?: sqlite3_prepare_v2(db, "INSERT INTO metadata VALUES (?,?)", -1, &out->metadata, NULL)
            ?: sqlite3_prepare_v2(db, "INSERT INTO images VALUES (?,?)", -1, &out->image, NULL)
            ?: sqlite3_prepare_v2(db, "INSERT INTO map VALUES (?,?,?,?)", -1, &out->place, NULL),
        err);
}

static enum status add_tile(const struct database *database, struct tileset *tiles, uint32_t number,
                            struct error *err)
{
    struct spooled_tile tile;
    TRY(spool_tile(&tiles->spool, number, &tile, err));
    if (tile.original == number) {
        const void *data;
        TRY(spool_read(&tiles->spool, &tile, &data, err));
        sqlite3_bind_int64(database->image, 1, number);
        sqlite3_bind_blob64(database->image, 2, data, tile.size, SQLITE_STATIC);
        TRY(insert(database->image, err));
    }
    struct tile_place at = tile_place(tiles->first_id + number);
    sqlite3_bind_int64(database->place, 1, at.z);
    sqlite3_bind_int64(database->place, 2, at.x);
    sqlite3_bind_int64(database->place, 3, (1U << at.z) - 1 - at.y); /* rows count upwards */
    sqlite3_bind_int64(database->place, 4, tile.original);
    return insert(database->place, err);
}

static enum status fill(struct work *work, const struct database *database, struct tileset *tiles,
                        struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach(tiles->metadata, name, value)
    {
        sqlite3_bind_text(database->metadata, 1, name, -1, SQLITE_STATIC);
        sqlite3_bind_text(database->metadata, 2, json_string_value(value), -1, SQLITE_STATIC);
        TRY(insert(database->metadata, err));
    }
    for (uint32_t number = 0; number < tiles->count; number++) {
        TRY(work_check(work, err));
        TRY(add_tile(database, tiles, number, err));
    }
    return check(sqlite3_exec(database->db, "COMMIT", NULL, NULL, NULL), err);
}

enum status write_mbtiles(struct work *work, struct tileset *tiles, struct error *err)
{
    char path[PATH_MAX + sizeof ".mbtiles"];
    snprintf(path, sizeof path, "%s.mbtiles", tiles->spool.path);
    struct database database = {0};
    enum status status = create(&database, path, err);
    if (status == STATUS_OK)
        status = fill(work, &database, tiles, err);
    sqlite3_finalize(database.metadata);
    sqlite3_finalize(database.image);
    sqlite3_finalize(database.place);
    sqlite3_close(database.db);
    TRY(status);
    work_begin_output(work, "application/vnd.sqlite3", false);
    return work_write_file(work, path, err);
}
